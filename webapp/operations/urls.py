from django.urls import path

from webapp.operations import metrics
from webapp.operations.retention.views import retention_page
from webapp.processes import views

urlpatterns = [
    path("healthz", views.health, name="health"),
    path("readyz", views.ready, name="ready"),
    path("livez", views.live, name="live"),
    path("metrics", metrics.scrape, name="metrics"),
    path("retention/", retention_page, name="retention"),
]
