from django.contrib.auth.models import AbstractUser
from django.db import models

from webapp.accounts.roles import Role


def default_roles() -> list[str]:
    return [Role.CLINICIAN.value]


class User(AbstractUser):
    roles = models.JSONField(default=default_roles)
