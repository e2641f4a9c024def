"""The account of someone whom the provider vouches for, found by issuer and subject alone."""

import re
from itertools import count
from typing import Any

from django.conf import settings
from django.db import transaction

from ml.errors import InputError
from webapp.accounts.models import User
from webapp.accounts.roles import Role
from webapp.accounts.users import create_user, is_taken, update_user

Claims = dict[str, Any]

LONGEST_NAME = 140  # leaves room for a number


def groups_in(claims: Claims) -> list[str]:
    """The claim may be a path, such as `realm_access.roles`, and may hold one bare name."""
    name = settings.ENVIRONMENT.oidc_groups_claim
    value: Any = claims
    for step in [name] if name in claims else name.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, str)]


def withholds_groups(claims: Claims) -> bool:
    """Entra ID only says where the groups can be fetched, if there are over 200."""
    name, elsewhere = settings.ENVIRONMENT.oidc_groups_claim, claims.get("_claim_names")
    is_elsewhere = isinstance(elsewhere, dict) and name in elsewhere
    return is_elsewhere or (name == "groups" and bool(claims.get("hasgroups")))


def admit(claims: Claims, address: str) -> User:
    """Brings the account up to date, also when it then refuses, unless its groups are unknown."""
    groups = set(groups_in(claims))
    if not groups and withholds_groups(claims):
        raise InputError(
            "The sign-in service left out your groups, as it does when there are too many. "
            "An administrator can have it send only the groups or roles assigned to Clearlumen."
        )
    roles = [role for role in Role if groups.intersection(settings.ENVIRONMENT.groups_of(role))]
    identity = {"issuer": claims["iss"], "subject": claims["sub"]}
    family_name = _text(claims, "family_name")
    values: dict[str, Any] = {
        "roles": roles,
        "first_name": _text(claims, "given_name") if family_name else "",
        "last_name": family_name or _text(claims, "name"),
    }
    by = {"actor": settings.ENVIRONMENT.oidc_issuer, "address": address}
    with transaction.atomic():
        if user := User.objects.select_for_update().filter(**identity).first():
            update_user(user, **values, **by)
        elif roles:
            user = User(username=_free_name(claims), **identity, **values)
            user.set_unusable_password()
            create_user(user, **by)
    if not user or not roles:
        raise InputError("Your account is in no group that may use Clearlumen.")
    if not user.is_active:
        raise InputError("Your account has been disabled here.")
    return user


def describe(claims: Claims) -> str:
    return f"{_wanted_name(claims)} (subject {_text(claims, 'sub')}) at {claims['iss']}"


def _text(claims: Claims, name: str) -> str:
    value = claims.get(name)
    text = value if isinstance(value, str) else ""
    return "".join(filter(str.isprintable, " ".join(text.split())))[:LONGEST_NAME]


def _wanted_name(claims: Claims) -> str:
    name = _text(claims, "preferred_username") or _text(claims, "email") or _text(claims, "sub")
    return re.sub(r"[^\w.@+-]", "-", User.normalize_username(name))[:LONGEST_NAME]


def _free_name(claims: Claims) -> str:
    wanted = _wanted_name(claims)
    names = (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))
    return next(name for name in names if not is_taken(name))
