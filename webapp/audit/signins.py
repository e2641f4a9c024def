"""Put sign-ins in the trail."""

from typing import Any

from django.contrib.auth.signals import user_logged_in, user_logged_out, user_login_failed
from django.dispatch import receiver
from django.http import HttpRequest

from webapp.accounts.models import User
from webapp.audit.actions import Action
from webapp.audit.trail import address_of, record


@receiver(user_logged_in)
def signed_in(request: HttpRequest, user: User, **_: Any) -> None:
    record(Action.SIGNED_IN, user.username, address=address_of(request))


@receiver(user_logged_out)
def signed_out(request: HttpRequest, user: User, **_: Any) -> None:
    record(Action.SIGNED_OUT, user.username, address=address_of(request))


@receiver(user_login_failed)
def sign_in_failed(credentials: dict[str, str], request: HttpRequest | None, **_: Any) -> None:
    # An unknown name is left out: it is often a password typed into the wrong box.
    user = User.objects.filter(username=credentials.get("username", "")).first()
    record(Action.SIGN_IN_FAILED, user.username if user else "unknown", address=address_of(request))
