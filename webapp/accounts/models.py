from functools import partial
from typing import cast

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.http import HttpRequest
from django.urls import reverse

from webapp.accounts.roles import Role

# A partial, which a migration can spell out without importing this.
default_roles: partial[list[str]] = partial(list, [Role.CLINICIAN.value])


class User(AbstractUser):
    roles = models.JSONField(default=default_roles, blank=True)
    must_change_password = models.BooleanField(default=False)
    # Who this is at an OpenID Connect provider. Both are empty for a local account.
    issuer = models.CharField(max_length=255, blank=True)
    subject = models.CharField(max_length=255, blank=True)

    class Meta:
        verbose_name, verbose_name_plural = "user", "users"
        constraints = [
            models.UniqueConstraint(
                fields=["issuer", "subject"], condition=~models.Q(issuer=""), name="one_identity"
            )
        ]

    def get_absolute_url(self) -> str:
        return reverse("user", args=[self.pk])

    @property
    def is_local(self) -> bool:
        return not self.issuer

    @property
    def role_labels(self) -> list[str]:
        return [str(role.label) for role in Role if role in self.roles]


def user_of(request: HttpRequest) -> User:
    """On a page that only signed-in users may open."""
    return cast(User, request.user)
