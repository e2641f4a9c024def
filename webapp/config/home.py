"""The folder that holds all state, and the keys that are generated in it."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from webapp.config.environment import PREFIX, SettingError

KEYS = ("secret", "audit")  # every process that shares a database must hold the same ones
SHORTEST_KEY = 32


def key_variable(name: str) -> str:
    return f"{PREFIX}{name.upper()}_KEY"


def read_secret(variable: str) -> str:
    """From the variable, or from the file that `<variable>_FILE` names. Empty if neither is set."""
    text, file = os.environ.get(variable, ""), os.environ.get(f"{variable}_FILE")
    if text and file:
        raise SettingError(f"{variable} and {variable}_FILE are both set: choose one")
    try:
        secret = (Path(file).read_text("utf-8-sig") if file else text).strip()
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8 text")
        raise SettingError(f"{variable}_FILE: cannot read {file}: {cause}") from None
    if file and not secret:
        raise SettingError(f"{variable}_FILE: {file} is empty")
    return secret


class Home:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.database = root / "clearlumen.sqlite3"
        self.objects = root / "objects"
        self.spool = root / "spool"
        self.scratch = root / "scratch"
        self.broker = root / "broker"
        self.locks = root / "locks"
        self.staging_locks = root / "intents"

    def prepare(self) -> None:
        """Make what is missing."""
        self.root.mkdir(parents=True, exist_ok=True)
        # A folder that holds other things may be shared on purpose; what we put in it is private.
        if not any(self.root.iterdir()):
            self.root.chmod(0o700)
        transient = (self.spool, self.scratch, self.broker, self.locks, self.staging_locks)
        for folder in (self.objects, *transient):
            folder.mkdir(exist_ok=True)
        with self.setting_up():
            for name in KEYS:
                if not self.key(name):
                    self._generate_key(name)

    def key(self, name: str) -> str:
        """One of KEYS: from its variable, or else this home's own, empty until it is prepared."""
        variable, file = key_variable(name), self.key_file(name)
        if given := read_secret(variable):
            if len(given) < SHORTEST_KEY:
                raise SettingError(f"{variable}: a key has at least {SHORTEST_KEY} characters")
            return given
        return file.read_text().strip() if file.exists() else ""

    def key_file(self, name: str) -> Path:
        return self.root / f"{name}-key"

    def secret_key(self) -> str:
        return self.key("secret")

    @contextmanager
    def setting_up(self) -> Iterator[None]:
        """Commands that start together take turns."""
        with (self.locks / "set-up").open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def _generate_key(self, name: str) -> None:
        with self.key_file(name).open("w") as file:
            print(secrets.token_urlsafe(50), file=file, flush=True)
            os.fsync(file.fileno())
