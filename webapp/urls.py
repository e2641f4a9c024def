"""Every address needs a login, unless its view says otherwise."""

from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from webapp.processes.views import health

urlpatterns = [
    path("", include("webapp.studies.urls")),
    path("login/", LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("healthz", health, name="health"),
]
