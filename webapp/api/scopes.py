"""What a token may do. No Django set-up is needed to read this."""

from django.db import models

from webapp.accounts.roles import Role

USUAL_DAYS, MOST_DAYS = 90, 730


class Scope(models.TextChoices):
    STUDIES = "studies", "Read studies, results and curves, with patient identity"
    UPLOAD = "upload", "Upload studies"
    QUALITY = "quality", "Read quality figures, without patient identity"


NEEDS_ONE_OF = {
    Scope.STUDIES: {Role.CLINICIAN},
    Scope.UPLOAD: {Role.CLINICIAN},
    Scope.QUALITY: set(Role),
}


def open_to(roles: list[str]) -> set[Scope]:
    return {scope for scope, needed in NEEDS_ONE_OF.items() if not needed.isdisjoint(roles)}
