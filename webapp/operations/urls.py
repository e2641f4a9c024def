from django.urls import path

from webapp.operations.retention.views import retention_page

urlpatterns = [
    path("retention/", retention_page, name="retention"),
]
