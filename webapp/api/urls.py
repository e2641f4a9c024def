from typing import cast

from django.urls import URLPattern, path

from webapp.accounts.roles import public
from webapp.api import views
from webapp.api.v1 import api

routes, app_name_v1, namespace_v1 = api.urls
for route in routes:
    public(cast(URLPattern, route).callback)  # each checks a token of its own

urlpatterns = [
    path("api/v1/", (routes, app_name_v1, namespace_v1)),
    path("tokens/", views.token_list, name="tokens"),
    path("tokens/<int:pk>/revoke/", views.revoke, name="token-revoke"),
]
