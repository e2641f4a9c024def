"""Chain the entries that are there, and let none change from now on."""

import hmac
import json

from django.apps.registry import Apps
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

BATCH = 2000
SEALED = (
    *("id", "at", "action", "actor", "address", "study_id", "study_uid"),
    *("patient_id", "patient_id_issuer", "patient_name", "detail", "old", "new"),
)
IDENTITY = {
    "study_uid": "uid",
    "patient_id": "patient_id",
    "patient_id_issuer": "patient_id_issuer",
    "patient_name": "patient_name",
}


def digest(key: str, text: str) -> str:
    return hmac.digest(key.encode(), text.encode(), "sha256").hex()


def keep_head(key: str, number: int, link: str) -> None:
    name = f"audit-heads/{number}-{link}-{digest(key, f'head {number} {link}')}"
    FileSystemStorage(settings.HOME.root, allow_overwrite=True).save(name, ContentFile(b""))


def chain_entries(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    events = apps.get_model("audit", "Event").objects.order_by("id")
    if not events.exists():
        return
    copies = ", ".join(
        f"{ours} = (SELECT substr({theirs}, 1, 256) FROM studies_study s WHERE s.id = study_id)"
        for ours, theirs in IDENTITY.items()
    )
    editor.execute(f"UPDATE audit_event SET {copies} WHERE study_id IS NOT NULL")
    key, last_id, number, link = settings.HOME.key("audit"), 0, 0, ""
    keep_head(key, number, link)  # a later head would be a false one if this were rolled back
    while batch := list(events.filter(id__gt=last_id).values_list(*SEALED)[:BATCH]):
        rows = []
        for values in batch:
            content = json.dumps([values, []], sort_keys=True, separators=(",", ":"), default=str)
            last_id, number, seal = values[0], number + 1, digest(key, f"seal {content}")
            place = digest(key, f"place {number} {seal}")[:32]
            link = place + digest(key, f"link {place} {link}")[32:]
            rows.append((seal, number, link, last_id))
        with editor.connection.cursor() as cursor:
            cursor.executemany(
                "UPDATE audit_event SET seal = %s, number = %s, link = %s WHERE id = %s", rows
            )
    editor.connection.on_commit(lambda: keep_head(key, number, link))


REFUSAL = "'The audit trail is append-only.'"
CONTENT = ", ".join(f'"{name}"' for name in (*SEALED, "seal"))
TAKEN = "WHEN EXISTS (SELECT 1 FROM audit_event WHERE id = NEW.id OR number = NEW.number)"
# SQLite's REPLACE deletes the row in its way without firing a trigger.
SQLITE = {
    "audit_event_content": f"UPDATE OF {CONTENT} ON audit_event",
    "audit_event_place": "UPDATE ON audit_event WHEN OLD.number IS NOT NULL OR OLD.id != NEW.id "
    "OR EXISTS (SELECT 1 FROM audit_event WHERE number = NEW.number)",
    "audit_event_removal": "DELETE ON audit_event",
    "audit_event_replacement": f"INSERT ON audit_event {TAKEN}",
    "audit_sighting_content": "UPDATE ON audit_sighting",
    "audit_sighting_removal": "DELETE ON audit_sighting",
    "audit_sighting_replacement": "INSERT ON audit_sighting "
    "WHEN EXISTS (SELECT 1 FROM audit_sighting WHERE id = NEW.id)",
}
POSTGRESQL = {
    "audit_event_content": f"UPDATE OF {CONTENT} ON audit_event",
    "audit_event_place": "UPDATE ON audit_event FOR EACH ROW WHEN (OLD.number IS NOT NULL)",
    "audit_event_removal": "DELETE OR TRUNCATE ON audit_event",
    "audit_sighting_content": "UPDATE ON audit_sighting",
    "audit_sighting_removal": "DELETE OR TRUNCATE ON audit_sighting",
}


def guard(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "sqlite":
        for name, when in SQLITE.items():
            editor.execute(
                f"CREATE TRIGGER {name} BEFORE {when} BEGIN SELECT RAISE(ABORT, {REFUSAL}); END"
            )
        return
    editor.execute(
        "CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = {REFUSAL}; END $$"
    )
    for name, when in POSTGRESQL.items():
        table = name.rpartition("_")[0]
        editor.execute(
            f"CREATE TRIGGER {name} BEFORE {when} EXECUTE FUNCTION refuse_audit_change()"
        )
        editor.execute(f"ALTER TABLE {table} ENABLE ALWAYS TRIGGER {name}")  # for replica roles too


def unguard(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "sqlite":
        for name in SQLITE:
            editor.execute(f"DROP TRIGGER {name}")
    else:
        editor.execute("DROP FUNCTION refuse_audit_change CASCADE")


class Migration(migrations.Migration):
    dependencies = [("audit", "0003_seals")]
    operations = [
        migrations.RunPython(chain_entries, migrations.RunPython.noop),
        migrations.RunPython(guard, unguard),
    ]
