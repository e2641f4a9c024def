from django.urls import path

from webapp.processes.views import health

urlpatterns = [path("healthz", health, name="health")]
