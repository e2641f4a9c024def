"""Each app lays out its own addresses."""

from django.urls import include, path

from webapp.server import health, metrics

APPS = [
    "worklist",
    "studies",
    "review",
    "playback",
    "uploads",
    "labelling",
    "rollout",
    "recalls",
    "quality",
    "audit_pages",
    "accounts",
    "archives",
    "pulls",
    "ehr",
    "api",
    "operations",
]

urlpatterns = [
    *(path("", include(f"webapp.{app}.urls")) for app in APPS),
    path("healthz", health.health, name="health"),
    path("readyz", health.ready, name="ready"),
    path("livez", health.live, name="live"),
    path("metrics", metrics.scrape, name="metrics"),
]
handler500 = "webapp.server.portal.unavailable.server_error"
