"""Local accounts and their passwords, under the portal's rules."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.db import transaction

from webapp.accounts.lockout import unlock
from webapp.accounts.models import User, default_roles
from webapp.accounts.users import as_input_error, check_is_local, create_user
from webapp.audit.actions import Action
from webapp.audit.trail import record


def add_user(
    username: str,
    password: str,
    roles: Iterable[str] = (),
    *,
    actor: str,
    address: str = "",
    **fields: Any,
) -> User:
    user = User(username=username, roles=list(roles) or default_roles(), **fields)
    _give(user, password)
    return create_user(user, actor=actor, address=address)


@transaction.atomic
def set_password(
    user: User, password: str, *, actor: str, address: str = "", temporary: bool = False
) -> None:
    """Ends the user's sessions and any lockout."""
    check_is_local(user)
    _give(user, password)
    old, new = ({"temporary": each} for each in (user.must_change_password, temporary))
    user.must_change_password = temporary
    user.save(update_fields=["password", "must_change_password"])
    record(Action.PASSWORD_SET, actor, address=address, detail=user.username, old=old, new=new)
    unlock(user, actor=actor, address=address)


def _give(user: User, password: str) -> None:
    with as_input_error():
        validate_password(password, user)
    user.set_password(password)
