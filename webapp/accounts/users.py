"""Making and changing accounts. Each change goes in the trail with its old and new values."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.dispatch import Signal

from ml.errors import InputError
from webapp.accounts.models import User
from webapp.accounts.roles import Role
from webapp.accounts.sessions import end_sessions
from webapp.audit.actions import Action
from webapp.audit.trail import SYSTEM, record

UNKNOWN = "unknown"  # in the trail, whoever has not signed in
AUDITED = ("first_name", "last_name", "roles", "is_active", "issuer", "subject")

account_switching = Signal()  # before it is disabled or enabled; with `user`, `actor`, `address`


def find_user(username: str) -> User:
    if user := User.objects.filter(username=username).first():
        return user
    raise InputError(f"there is no user {username!r}")


def is_taken(username: str) -> bool:
    """In the trail, no user may pass for another, or for the system."""
    return username in (UNKNOWN, SYSTEM) or User.objects.filter(username__iexact=username).exists()


def in_order(roles: Iterable[str]) -> list[str]:
    return sorted({str(role) for role in roles}, key=Role.values.index)


@contextmanager
def as_input_error() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from error


@transaction.atomic
def create_user(user: User, *, actor: str, address: str = "") -> User:
    user.roles = in_order(user.roles)
    with as_input_error():
        user.full_clean()
    if is_taken(user.username):
        raise InputError("A user with that username already exists.")
    user.save()
    new = {name: value for name in AUDITED if (value := getattr(user, name))}
    record(Action.USER_ADDED, actor, address=address, detail=user.username, new=new)
    return user


@transaction.atomic
def change_user(user: User, *, actor: str, address: str = "", **values: Any) -> None:
    """Refuses to leave the portal without its last administrator."""
    # With every row locked, two administrators cannot remove each other at once.
    everyone = User.objects.select_for_update().order_by("pk")
    administrators = [each.pk for each in everyone if _administers(each)]
    update_user(user, actor=actor, address=address, **values)
    if administrators == [user.pk] and not _administers(user):
        raise InputError(f"{user} is the last administrator. Make another one first.")


@transaction.atomic
def update_user(user: User, *, actor: str, address: str = "", **values: Any) -> None:
    user.refresh_from_db()
    if "roles" in values:
        values["roles"] = in_order(values["roles"])
    new = {name: value for name, value in values.items() if value != getattr(user, name)}
    old = {name: getattr(user, name) for name in new}
    if "is_active" in new:
        account_switching.send(User, user=user, actor=actor, address=address)
    if new:
        vars(user).update(new)
        user.save(update_fields=list(new))
        if not user.is_active:  # or enabling the account would bring them back
            end_sessions(user)
        record(Action.USER_CHANGED, actor, address=address, detail=user.username, old=old, new=new)


def describe_switch(username: str, is_active: bool) -> str:
    if is_active:
        return f"Enabled {username}. API tokens from before the account was disabled stay revoked."
    return f"Disabled {username}, and revoked any API tokens of that account."


def check_is_local(user: User) -> None:
    if not user.is_local:
        raise InputError(f"The name, roles and password of {user} are kept by {user.issuer}.")


def _administers(user: User) -> bool:
    return user.is_active and Role.ADMINISTRATOR in user.roles
