"""The folder that holds all state."""

import fcntl
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class Home:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.database = root / "clearlumen.sqlite3"
        self.objects = root / "objects"
        self.spool = root / "spool"
        self.scratch = root / "scratch"
        self.broker = root / "broker"
        self.locks = root / "locks"
        self._key_file = root / "secret-key"

    def prepare(self) -> None:
        """Make what is missing."""
        self.root.mkdir(parents=True, exist_ok=True)
        # A folder that holds other things may be shared on purpose; what we put in it is private.
        if not any(self.root.iterdir()):
            self.root.chmod(0o700)
        for folder in (self.objects, self.spool, self.scratch, self.broker, self.locks):
            folder.mkdir(exist_ok=True)
        with self.setting_up():
            if not self.secret_key():
                self._key_file.write_text(secrets.token_urlsafe(50))

    def secret_key(self) -> str:
        """Empty until the home is prepared; Django refuses to sign anything with that."""
        return self._key_file.read_text().strip() if self._key_file.exists() else ""

    @contextmanager
    def setting_up(self) -> Iterator[None]:
        """Commands that start together take turns."""
        with (self.locks / "set-up").open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield
