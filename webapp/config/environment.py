"""Every CLEARLUMEN_* variable, checked. `python -m webapp.config.reference` documents them."""

import csv
import os
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FilePath,
    HttpUrl,
    IPvAnyAddress,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from ml.errors import InputError

PREFIX = "CLEARLUMEN_"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
# These may lie in a file that only some processes can read, so `read_secret` reads each on use.
SECRETS = {
    "SECRET_KEY": "The key for sessions and stored passwords, of at least 32 characters. "
    "Unset, it is generated as `secret-key` in the home.",
    "AUDIT_KEY": "The key that seals the audit trail, of at least 32 characters. "
    "Unset, it is generated as `audit-key` in the home.",
    "AUDIT_OLD_KEYS": "Former audit keys, one a line, with which old entries are verified.",
    "S3_ACCESS_KEY": "The access key for S3 storage, which needs it.",
    "S3_SECRET_KEY": "The secret key for S3 storage, which needs it.",
    "METRICS_TOKEN": "The token, of at least 32 characters, without which `/metrics` is refused.",
    "OIDC_CLIENT_SECRET": "The client's secret, sent by HTTP Basic. A public client has none.",
}


class SettingError(InputError):
    """A variable holds something that it cannot mean."""


def check_ae_title(text: str) -> str:
    title = text.strip(" ")
    if not (0 < len(title) <= 16 and title.isascii() and title.isprintable()) or "\\" in title:
        raise ValueError("an AE title is 1 to 16 ASCII characters, with no backslash")
    return title


def _absolute(path: Path) -> Path:
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111  (pathlib's raises on ~nobody)


def _comma_separated(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _default_home() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "clearlumen"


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


Port = Annotated[int, Field(ge=1, le=65535)]
Folder = Annotated[Path, AfterValidator(_absolute)]
Groups = Annotated[list[str], BeforeValidator(_groups)]


class Environment(BaseSettings):
    """Each field is the variable of the same name, in capitals, after the prefix."""

    model_config = SettingsConfigDict(
        alias_generator=lambda name: PREFIX + name.upper(),
        case_sensitive=True,
        enable_decoding=False,
        env_ignore_empty=True,
        frozen=True,
        use_attribute_docstrings=True,
        validate_default=False,
    )

    home: Folder = Field(default_factory=_default_home)
    """The folder for all state. Unset, it is `clearlumen` in `$XDG_DATA_HOME`, or else in
    `~/.local/share`."""
    bind: str = "127.0.0.1"
    """The address on which the portal and the DICOM node listen."""
    http_port: Port = 8000
    """The portal's port."""
    allowed_hosts: Annotated[list[str], BeforeValidator(_comma_separated)] = []
    """The portal's host names, separated by commas. Unset, it answers to loopback names, or to
    any name if it listens on the network."""
    tls_proxy: IPvAnyAddress | None = None
    """The IP address of a TLS proxy, whose forwarding headers are then trusted."""
    # DICOM requires one of a verified report, in at most 64 characters and without a backslash.
    organisation: str = Field(default="Endoscopy unit", pattern=r"^[^\\\x00-\x1f]{1,64}$")
    """Heads the PDF, and is the SR's Verifying Organization. It has at most 64 characters."""

    ae_title: Annotated[str, AfterValidator(check_ae_title)] = "CLEARLUMEN"
    """The node's AE title."""
    dicom_port: Port = 11112
    """The node's port."""
    dicom_tls_port: Port | None = None
    """A port for DICOM over TLS, which needs the certificate and the authorities below. If it
    equals `CLEARLUMEN_DICOM_PORT`, there is no plain port."""
    dicom_tls_certificate: Path | None = None
    """The node's certificate, in PEM, followed by any intermediates."""
    dicom_tls_key: Path | None = None
    """The certificate's key, without a password. Unset, it is read from the certificate's file."""
    dicom_tls_ca: Path | None = None
    """The authorities, or peers' own certificates, that the node trusts, for `https` archives too.
    Unset, the system's authorities are trusted, and only for calling."""
    dicomweb_port: Port | None = None
    """A port for receiving by STOW-RS."""
    quiet_seconds: float = Field(default=5, ge=0, le=3600)
    """How long a result waits for more recordings from its sender. The wait doubles from the
    second recording on."""
    disk_reserve_mb: int | None = Field(default=None, ge=0)
    """With less free disk, objects are refused, so that the database and the results still have
    room. Unset, it is the smaller of 2 GiB and 5% of the disk."""

    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where the networks run. `auto` takes a GPU if it can use one."""
    bundle: Folder | None = None
    """A model bundle's folder. It overrules the bundle that is activated."""
    cpu_workers: int | None = Field(default=None, ge=1, le=256)
    """How many analysis processes share the CPU's cores, beside any on GPUs. Unset, there is one,
    or none if there is a GPU."""
    stall_seconds: int = Field(default=300, ge=1, le=86400)
    """How long an analysis, or a whole process, may stand still before it is replaced."""
    playback_ahead: bool = True
    """Whether newly analysed recordings are indexed for playback before anyone opens them."""

    database_url: str | None = None
    """`postgres://USER:PASSWORD@HOST/NAME`. Unset, the database is SQLite in the home."""
    broker_url: str | None = None
    """`redis://HOST`, or `amqp://USER:PASSWORD@HOST` for RabbitMQ. Unset, the broker is a folder
    in the home."""
    storage_folder: Folder | None = None
    """An existing folder for the objects, which all machines mount. Name one inside the share, so
    that an unmounted share is seen as an outage. Unset, it is `objects` in the home."""
    s3_url: HttpUrl | None = None
    """`https://HOST:PORT/BUCKET`, with an optional `/PREFIX`, keeps the objects in an existing
    bucket. For AWS the host is `s3.REGION.amazonaws.com`."""
    s3_region: str = "us-east-1"
    """The bucket's region."""
    s3_ca_file: FilePath | None = None
    """PEM certificates to trust for S3, in place of the public authorities."""

    idle_minutes: int = Field(default=15, ge=2, le=720)
    """A session ends when it has been idle for this long."""
    session_hours: int = Field(default=12, ge=1, le=168)
    """A session ends this long after signing in, even if it is in use."""
    lockout_attempts: int = Field(default=5, ge=1, le=100)
    """This many failed sign-ins lock a user name."""
    lockout_minutes: int = Field(default=15, ge=1, le=10080)
    """How long that lock lasts."""

    oidc_issuer: Annotated[str, AfterValidator(_check_issuer)] = ""
    """The OpenID Connect provider, which must use HTTPS except on loopback. It needs the client's
    ID and the groups of at least one role."""
    oidc_client_id: str = ""
    """The client's ID at the provider."""
    oidc_name: str = "single sign-on"
    """What the sign-in page calls the provider."""
    oidc_scopes: str = "profile"
    """The scopes besides `openid`. Some providers send groups only for one such as `groups`."""
    oidc_groups_claim: str = "groups"
    """The claim that holds the groups, or a path such as `realm_access.roles`."""
    oidc_clinician_groups: Groups = []
    """The exact names of the clinicians' groups, separated by commas. Put a name that holds a
    comma in double quotes."""
    oidc_auditor_groups: Groups = []
    """The auditors' groups, in the same form."""
    oidc_administrator_groups: Groups = []
    """The administrators' groups, in the same form."""
    oidc_ca_file: FilePath | None = None
    """PEM certificates to trust for the provider, in place of the system's authorities.
    `REQUESTS_CA_BUNDLE` overrides it."""
    oidc_reuse_session: bool = False
    """Whether a session at the provider is enough. If not, it is asked for a fresh sign-in, so
    that the next person at a shared computer does not get in as the last."""

    # Only the delivery worker needs these files, so it checks them.
    atna_host: str | None = None
    """The ATNA collector to which the audit trail is sent. Its certificate must carry this name."""
    atna_port: Port = 6514
    """The collector's port."""
    atna_ca_file: Path | None = None
    """PEM certificates to trust for the collector, in place of the system's authorities."""
    atna_certificate_file: Path | None = None
    """The client certificate that the collector is shown, in PEM."""
    atna_key_file: Path | None = None
    """That certificate's key, without a passphrase. Unset, it is read from the same file."""

    log_format: Literal["text", "json"] = "text"
    """The format of the log on standard error."""
    log_error_text: bool = False
    """Whether a traceback shows the error's text, which may quote a patient."""

    @model_validator(mode="after")
    def _check_companions(self) -> Self:
        if self.dicom_tls_port and not (self.dicom_tls_certificate and self.dicom_tls_ca):
            raise ValueError(
                "CLEARLUMEN_DICOM_TLS_PORT needs CLEARLUMEN_DICOM_TLS_CERTIFICATE and "
                "CLEARLUMEN_DICOM_TLS_CA"
            )
        groups = self.oidc_clinician_groups + self.oidc_auditor_groups
        needed = [self.oidc_issuer, self.oidc_client_id, groups + self.oidc_administrator_groups]
        if any(needed) and not all(needed):
            raise ValueError(
                "OpenID Connect needs CLEARLUMEN_OIDC_ISSUER, CLEARLUMEN_OIDC_CLIENT_ID and the "
                "groups of at least one role, such as CLEARLUMEN_OIDC_CLINICIAN_GROUPS"
            )
        if not self.atna_host and any(name.startswith("atna_") for name in self.model_fields_set):
            raise ValueError("CLEARLUMEN_ATNA_HOST: the other ATNA variables need it")
        if self.atna_key_file and not self.atna_certificate_file:
            raise ValueError("CLEARLUMEN_ATNA_CERTIFICATE_FILE: the key needs it")
        return self

    def groups_of(self, role: str) -> list[str]:
        groups: list[str] = getattr(self, f"oidc_{role}_groups")
        return groups

    @property
    def local_host(self) -> str:
        """The address at which this machine reaches what listens on `bind`."""
        return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.bind, self.bind)

    @property
    def portal_host(self) -> str:
        return f"[{self.local_host}]" if ":" in self.local_host else self.local_host

    @property
    def portal_url(self) -> str:
        return f"http://{self.portal_host}:{self.http_port}/"


def read_environment() -> Environment:
    """Errors never repeat a value: it may hold a password. Django holds it as ENVIRONMENT."""
    try:
        return Environment()
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        raise SettingError(": ".join([*map(str, problem["loc"][:1]), cause])) from None
