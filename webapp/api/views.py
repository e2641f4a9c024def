from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from webapp.accounts.roles import Role, allow
from webapp.api import tokens
from webapp.api.models import Token
from webapp.audit.trail import asked_by
from webapp.idempotency.middleware import acted

TOKENS_PER_PAGE = 50


@allow(Role.ADMINISTRATOR)
@require_http_methods(["GET", "HEAD", "POST"])
def token_list(request: HttpRequest) -> HttpResponse:
    form, secret = tokens.TokenForm(request.POST or None, label_suffix=""), None
    if form.is_valid():
        secret = form.issue(**asked_by(request))
        form = tokens.TokenForm(label_suffix="")
    order = F("revoked_at").desc(nulls_first=True), "-id"
    known = Token.objects.select_related("owner").order_by(*order)
    page = Paginator(known, TOKENS_PER_PAGE).get_page(request.GET.get("page"))
    response = render(request, "api/tokens.html", {"form": form, "secret": secret, "page": page})
    return acted(response) if secret else response


@allow(Role.ADMINISTRATOR)
@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(Token, pk=pk)
    tokens.revoke(token, **asked_by(request))
    messages.success(request, f"The token “{token.name}” is revoked.")
    return redirect("tokens")
