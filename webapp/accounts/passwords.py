"""Making accounts and setting passwords, under the portal's rules."""

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from ml.errors import InputError
from webapp.accounts.models import User
from webapp.audit.actions import Action
from webapp.audit.trail import record


def add_user(username: str, password: str, *, actor: str) -> User:
    user = User(username=username)
    _save(user, password, actor, Action.USER_ADDED)
    return user


def set_password(username: str, password: str, *, actor: str) -> None:
    user = User.objects.filter(username=username).first()
    if user is None:
        raise InputError(f"there is no user {username!r}")
    _save(user, password, actor, Action.PASSWORD_SET)


@transaction.atomic
def _save(user: User, password: str, actor: str, action: Action) -> None:
    try:
        validate_password(password, user)
        user.set_password(password)
        user.full_clean()
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from error
    user.save()
    record(action, actor, detail=user.username)
