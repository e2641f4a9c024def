"""Give a home the keys of a backup, before it generates its own."""

from ml.errors import InputError
from webapp.config.home import KEYS, Home, key_variable
from webapp.operations.backups.layout import Backup, written_durably


def check_audit_key(backup: Backup, home: Home) -> None:
    """The key that the restored home will use must be the one that sealed the backup."""
    theirs, variable = backup.key("audit"), key_variable("audit")
    key = home.key("audit") or (theirs.read_text().strip() if theirs.exists() else "")
    if not key:
        raise InputError(
            f"the backup holds no audit key: give it in {variable} or {variable}_FILE. "
            "If it is lost, see --lost-audit-key"
        )
    if not backup.is_sealed_by(key):
        raise InputError(
            f"the backup was altered, or sealed with another audit key than that in {variable} "
            f"or {home.key_file('audit')}. Give the right key, or use a new home"
        )


def install_keys(backup: Backup, home: Home) -> None:
    """A key that the home has already is never replaced."""
    home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in KEYS:
        if not home.key(name) and backup.key(name).exists():
            home.key_file(name).touch(mode=0o600)
            with written_durably(home.key_file(name)) as file:
                file.write(backup.key(name).read_bytes())
