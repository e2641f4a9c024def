from django.urls import path

from webapp.operations.retention.views import retention_page
from webapp.server import health, metrics

urlpatterns = [
    path("healthz", health.health, name="health"),
    path("readyz", health.ready, name="ready"),
    path("livez", health.live, name="live"),
    path("metrics", metrics.scrape, name="metrics"),
    path("retention/", retention_page, name="retention"),
]
