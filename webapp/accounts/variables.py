"""The variables that govern signing in. The settings read them, so no model is imported here."""

import csv
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, FilePath, model_validator

from webapp.accounts.roles import Role

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def _check_issuer(issuer: str) -> str:
    parts = urlsplit(issuer)
    schemes = ("https", "http") if parts.hostname in LOOPBACK else ("https",)
    if not parts.hostname or parts.scheme not in schemes or "/.well-known/" in parts.path:
        raise ValueError("give the provider's issuer: an https:// address, without /.well-known/")
    return issuer


def _groups(text: str) -> list[str]:
    """As a line of CSV, since a directory's group names hold commas."""
    names = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))
    return [name.strip() for name in names if name.strip()]


Groups = Annotated[list[str], BeforeValidator(_groups)]


class Limits(BaseModel):
    idle_minutes: int = Field(default=15, ge=2, le=720)
    session_hours: int = Field(default=12, ge=1, le=168)
    lockout_attempts: int = Field(default=5, ge=1, le=100)
    lockout_minutes: int = Field(default=15, ge=1, le=10080)


class Provider(BaseModel):
    oidc_issuer: Annotated[str, AfterValidator(_check_issuer)] = ""
    oidc_client_id: str = ""
    oidc_name: str = "single sign-on"
    oidc_scopes: str = "profile"
    oidc_groups_claim: str = "groups"
    oidc_clinician_groups: Groups = []
    oidc_auditor_groups: Groups = []
    oidc_administrator_groups: Groups = []
    oidc_ca_file: FilePath | None = None
    oidc_reuse_session: bool = False

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        needed = [self.oidc_issuer, self.oidc_client_id, any(map(self.groups_of, Role))]
        if any(needed) and not all(needed):
            raise ValueError(
                "OpenID Connect needs CLEARLUMEN_OIDC_ISSUER, CLEARLUMEN_OIDC_CLIENT_ID and the "
                "groups of at least one role, such as CLEARLUMEN_OIDC_CLINICIAN_GROUPS"
            )
        return self

    def groups_of(self, role: Role) -> list[str]:
        groups: list[str] = getattr(self, f"oidc_{role}_groups")
        return groups
