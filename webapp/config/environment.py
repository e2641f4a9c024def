"""The CLEARLUMEN_* variables, checked. No Django here: `analyze` reads them too."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    IPvAnyAddress,
    ValidationError,
)

from ml.errors import InputError

PREFIX = "CLEARLUMEN_"

Variables = TypeVar("Variables", bound=BaseModel)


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


Port = Annotated[int, Field(ge=1, le=65535)]
Folder = Annotated[Path, AfterValidator(_absolute)]


class Environment(BaseModel):
    """Each field is the variable of the same name, in capitals, after the prefix."""

    model_config = ConfigDict(frozen=True)

    home: Folder = Field(default_factory=_default_home)
    bind: str = "127.0.0.1"
    http_port: Port = 8000
    dicom_port: Port = 11112
    ae_title: Annotated[str, AfterValidator(check_ae_title)] = "CLEARLUMEN"
    database_url: str | None = None
    broker_url: str | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    bundle: Folder | None = None
    allowed_hosts: Annotated[list[str], BeforeValidator(_comma_separated)] = []
    tls_proxy: IPvAnyAddress | None = None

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


def read_environment(variables: Mapping[str, str] = os.environ) -> Environment:
    return read_variables(Environment, variables)


def read_variables(model: type[Variables], variables: Mapping[str, str] = os.environ) -> Variables:
    """An empty variable counts as unset. Errors never repeat a value: it may hold a password."""
    given = {name: variables.get(PREFIX + name.upper()) for name in model.model_fields}
    try:
        return model.model_validate({name: text for name, text in given.items() if text})
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        named = "".join(f"{PREFIX}{str(name).upper()}: " for name in problem["loc"][:1])
        raise SettingError(named + cause) from None
