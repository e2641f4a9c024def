from django.contrib.auth.views import LogoutView
from django.urls import path

from webapp.accounts.roles import public
from webapp.accounts.views import own, signing_in, users

urlpatterns = [
    path("login/", public(signing_in.SignIn.as_view()), name="login"),
    path("logout/", public(LogoutView.as_view()), name="logout"),
    path("oidc/login/", signing_in.to_provider, name="provider-login"),
    path("oidc/callback/", signing_in.from_provider, name="provider-callback"),
    path("session/", signing_in.standing, name="session"),
    path("account/", own.account, name="account"),
    path("users/", users.user_list, name="users"),
    path("users/new/", users.add, name="user-add"),
    path("users/<int:pk>/", users.edit, name="user"),
    path("users/<int:pk>/password/", users.reset_password, name="user-password"),
    path("users/<int:pk>/disable/", users.switch, {"is_active": False}, "user-disable"),
    path("users/<int:pk>/enable/", users.switch, {"is_active": True}, "user-enable"),
    path("users/<int:pk>/unlock/", users.unlock, name="user-unlock"),
]
