"""Each app lays out its own addresses."""

from django.urls import include, path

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
    "audit",
    "accounts",
    "archives",
    "pulls",
    "ehr",
    "api",
    "operations",
]

urlpatterns = [path("", include(f"webapp.{app}.urls")) for app in APPS]
handler500 = "webapp.server.portal.unavailable.server_error"
