"""Each route names the scope that it needs. A session cookie counts for nothing here."""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from ninja.errors import HttpError
from ninja.security import HttpBearer

from webapp.api.models import Token
from webapp.api.scopes import Scope
from webapp.api.tokens import find
from webapp.audit.actions import Action
from webapp.audit.trail import address_of, record, record_unless_repeated
from webapp.studies.models import Study

USE_NOTED_EVERY = timedelta(minutes=1)


class ApiRequest(HttpRequest):
    auth: Token


class Bearer(HttpBearer):
    def __init__(self, scope: Scope | None) -> None:
        """With None, any scope will do."""
        super().__init__()
        self._scope = scope

    def __call__(self, request: HttpRequest) -> Token:
        return self.authenticate(request, request.headers.get("Authorization", ""))

    def authenticate(self, request: HttpRequest, token: str) -> Token:
        found = find(token)
        if refusal := refusal_of(found, self._scope):
            actor = found.owner.username if found else "unknown"
            detail = f"{found or 'API'}: {refusal.message}"
            record_unless_repeated(Action.DENIED, actor, address=address_of(request), detail=detail)
            raise refusal
        assert found
        now = timezone.now()
        if not found.used_at or now - found.used_at > USE_NOTED_EVERY:
            Token.objects.filter(pk=found.pk).update(used_at=now)
        return found


def refusal_of(token: Token | None, scope: Scope | None) -> HttpError | None:
    if token is None:
        return HttpError(401, "Send a valid token, as `Authorization: Bearer TOKEN`.")
    if token.state != "active":
        return HttpError(401, f"The token is no longer valid: {token.state}.")
    if not token.present_scopes or (scope and scope not in token.present_scopes):
        return HttpError(403, f"The token or its owner lacks the scope {scope or 'it was given'}.")
    return None


def audit(
    request: ApiRequest, action: Action, what: str, study: Study | None = None, **more: Any
) -> None:
    token, address = request.auth, address_of(request)
    record(
        action, token.owner.username, study, address=address, detail=f"{what}, by {token}.", **more
    )
