"""Who may open what. A view that grants nothing is denied to all."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db import models

View = TypeVar("View", bound=Callable[..., Any])


class Role(models.TextChoices):
    CLINICIAN = "clinician"
    AUDITOR = "auditor", "Quality auditor"
    ADMINISTRATOR = "administrator"


def allow(*roles: Role) -> Callable[[View], View]:
    def grant(view: View) -> View:
        vars(view)["roles"] = frozenset(roles)
        return view

    return grant


def public(view: View) -> View:
    """For a view that needs no session: it is open to all, or checks credentials of its own."""
    vars(view)["is_public"] = True
    return view


def is_public(view: Callable[..., Any]) -> bool:
    return getattr(view, "is_public", False)


def may_open(user: Any, view: Callable[..., Any]) -> bool:
    granted: frozenset[Role] = getattr(view, "roles", frozenset())
    return is_public(view) or not granted.isdisjoint(getattr(user, "roles", ()))
