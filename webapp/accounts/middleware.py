"""Deny whatever is not granted."""

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin

from webapp.accounts.roles import View, may_open
from webapp.navigation import first_page


class DenyUnlessAllowed(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: View, *_: object) -> HttpResponse | None:
        if may_open(request.user, view):
            return None
        if not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        if request.path == "/" and (address := first_page(request)):
            return redirect(address)
        raise PermissionDenied
