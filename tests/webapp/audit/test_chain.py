import shutil
import sqlite3
from datetime import date

import pytest
from click.testing import CliRunner
from django.db import DatabaseError, connection, transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.webapp.audit.emptying import unguarded
from tests.webapp.made import make_study
from webapp.audit import heads, seals, verification
from webapp.audit.actions import Action
from webapp.audit.chain import last_link
from webapp.audit.models import Event
from webapp.audit.trail import record, record_edits, settle_everywhere
from webapp.audit.verification import verify
from webapp.commands.administration import audit as commands

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def trail(monkeypatch):
    """Eight entries, read in several batches."""
    monkeypatch.setattr(verification, "BATCH", 3)
    study = make_study(patient_id="P1")
    for number in range(1, 9):
        values = {"old": {"score": number}, "new": {"score": 0}, "shown": [study.pk, 500]}
        record(Action.EDITED, "ana", study, address="10.0.0.1", detail=str(number), **values)


@pytest.fixture
def audit(monkeypatch):
    monkeypatch.setattr("webapp.server.startup.start_django", lambda: None)
    return lambda *arguments: CliRunner().invoke(commands.command, arguments)


def tamper(*statements):
    with unguarded() as cursor:
        for statement in statements:
            cursor.execute(statement)


def remove(condition):
    entries = f"FROM audit_event WHERE {condition}"
    tamper(
        f"DELETE FROM audit_sighting WHERE event_id IN (SELECT id {entries})", f"DELETE {entries}"
    )


def faults():
    return [fault.text for fault in verify().faults]


def test_an_untouched_trail_is_intact_and_quiet_for_cron(trail, audit):
    head = last_link()
    result = audit("verify")
    assert result.exit_code == 0
    assert result.output == f"Checked up to entry 8: the trail is intact.\nHead: {head}\n"
    again = audit("verify", "--quiet", "--expect", str(head))
    assert (again.exit_code, again.output) == (0, "")
    assert audit("verify", "--expect", "8").exit_code == 2


def test_the_patient_is_kept_as_identified_then():
    study = make_study(patient_id="P1", patient_name="Old^Name")
    record(Action.VIEWED, "ana", study)
    study.patient_name = "New^Name"
    study.save()
    event = Event.objects.get()
    assert (event.patient_id, event.patient_name, event.study_uid) == ("P1", "Old^Name", study.uid)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE audit_event SET actor = 'x'",
        "UPDATE audit_event SET number = number + 100",
        "UPDATE audit_event SET link = ''",
        "DELETE FROM audit_event",
        "UPDATE audit_sighting SET bits = 0",
        "DELETE FROM audit_sighting",
    ],
)
def test_the_database_refuses_changes(trail, statement):
    with pytest.raises(DatabaseError, match="append-only"), connection.cursor() as cursor:
        cursor.execute(statement)


@pytest.mark.parametrize("table", ["audit_event", "audit_sighting"])
def test_the_database_refuses_what_deletes_by_other_means(trail, table):
    statement = {
        "sqlite": f"REPLACE INTO {table} SELECT * FROM {table}",
        "postgresql": f"TRUNCATE {table} CASCADE",
    }[connection.vendor]
    with pytest.raises(DatabaseError, match="append-only"), connection.cursor() as cursor:
        cursor.execute(statement)


def test_a_change_to_any_column_is_named(trail):
    texts = [name for name in seals.SEALED if name not in ("id", "at", "study_id", "old", "new")]
    changes = dict.fromkeys(texts, "x") | {"at": "2020-01-01T00:00Z", "old": {"score": 3.5}}
    for name, value in (changes | {"study_id": None, "new": {}, "seal": "0"}).items():
        entry = Event.objects.filter(number=4)
        [before] = entry.values(name)
        with unguarded():
            entry.update(**{name: value})
        assert faults() == [f"Entry 4 is {verification.ALTERED}."], name
        with unguarded():
            entry.update(**before)
    assert not faults()


def test_a_hidden_sighting_is_named(trail):
    pk = Event.objects.get(number=2).pk
    tamper(f"DELETE FROM audit_sighting WHERE event_id = {pk} AND block = 8")
    assert faults() == [f"Entry 2 is {verification.ALTERED}."]


def test_removed_entries_are_named(trail):
    remove("number IN (1, 4, 5, 6)")
    assert faults() == ["Entry 1 is removed.", "Entries 4 to 6 are removed."]


def test_swapped_entries_are_named_and_not_their_neighbours(trail):
    moves = [(2, 99), (6, 2), (99, 6)]
    tamper(*(f"UPDATE audit_event SET number = {to} WHERE number = {at}" for at, to in moves))
    assert faults() == ["Entry 2 is out of order.", "Entry 6 is out of order."]


def test_a_copied_entry_is_no_valid_one(trail):
    copy = Event.objects.get(number=3)
    copy.pk, copy.number = copy.pk + 1000, None
    copy.save(force_insert=True)
    assert "outside the chain" in faults()[0]
    settle_everywhere()
    assert faults() == [f"Entry 9 is {verification.ALTERED}."]


def test_a_gap_that_is_closed_by_relinking_is_found(trail):
    remove("number = 3")
    tamper("UPDATE audit_event SET number = NULL WHERE number > 3")
    settle_everywhere()
    assert "once reached entry 8" in faults()[0]


def test_a_cut_off_end_is_found_even_after_the_trail_has_grown_again(trail, audit):
    remove("number > 5")
    assert "once reached entry 8" in faults()[0]
    for _ in range(5):
        record(Action.VIEWED, "ana")
    result = audit("verify")
    assert result.exit_code == 3
    assert result.output.count("once reached entry 8") == 1


def test_a_head_that_is_removed_or_made_up_is_no_cover(trail, settings):
    remove("number > 5")
    [file] = (settings.HOME.root / heads.FOLDER).iterdir()
    end = last_link()
    file.rename(file.with_name(f"{end.number}-{end.link}-{file.name[-64:]}"))
    record(Action.VIEWED, "ana")
    assert heads.MISSING in faults()[0]


def test_a_kill_before_linking_or_before_the_head_leaves_no_alarm(trail, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr(heads.HeadStore, "advance", lambda *_: None)
        record(Action.VIEWED, "ana")
        killed.setattr("webapp.audit.trail.settle", lambda *_: None)
        record(Action.VIEWED, "ana")
    assert not faults()
    settle_everywhere()
    assert (list(heads.home().heads().values()), faults()) == ([last_link()], [])
    assert last_link().number == 10


def test_the_worker_links_what_a_large_import_leaves(trail, rf, django_user_model, monkeypatch):
    monkeypatch.setattr("webapp.audit.chain.WRITTEN_AT_ONCE", 2)
    request, study = rf.post("/"), make_study(patient_id="P2")
    request.user = django_user_model(username="ben")
    record_edits(request, "Import", [])
    record_edits(request, "Import", [(study, None, {"unit": n}) for n in range(9)])
    assert (last_link().number, faults()) == (14, [])
    settle_everywhere()
    last = Event.objects.get(number=17)
    assert (last.actor, last.patient_id, last.new, faults()) == ("ben", "P2", {"unit": 8}, [])


def test_a_rollback_leaves_no_gap(trail):
    with transaction.atomic():
        with pytest.raises(KeyError), transaction.atomic():
            record(Action.SIGNED, "ana")
            raise KeyError
        record(Action.VIEWED, "ana")
    with transaction.atomic():
        record(Action.SIGNED, "ana")
        transaction.set_rollback(True)
    assert (last_link().number, faults()) == (9, [])


@pytest.fixture
def shared_storage(settings, tmp_path):
    backend = "webapp.storage.folder.SharedFolderStorage"
    shared = {"BACKEND": backend, "OPTIONS": {"location": tmp_path}}
    settings.STORAGES = settings.STORAGES | {"default": shared}


def test_verifying_with_no_head_anywhere_is_not_clean(trail, shared_storage, settings, audit):
    shutil.rmtree(settings.HOME.root / heads.FOLDER)
    assert f"UTC: {heads.MISSING}" in audit("verify").output


def test_a_new_home_finds_the_cut_by_the_head_in_the_storage(trail, shared_storage, settings):
    settle_everywhere()
    shutil.rmtree(settings.HOME.root / heads.FOLDER)
    assert not faults()
    remove("number > 5")
    record(Action.VIEWED, "ana")
    assert "once reached entry 8" in faults()[0]


def test_an_older_copy_of_the_database_does_not_look_clean(trail, tmp_path):
    if connection.vendor != "sqlite":
        pytest.skip("It copies SQLite's file.")
    connection.connection.backup(copy := sqlite3.connect(tmp_path / "copy"))
    record(Action.VIEWED, "ana")
    copy.backup(connection.connection)
    copy.close()
    assert "once reached entry 9" in faults()[0]


def test_a_restore_alarms_until_acknowledged_and_is_listed_for_ever(trail, audit):
    record(Action.RESTORED, "root")
    assert audit("verify").exit_code == 3
    assert audit("acknowledge", "--reason", "The disk failed.").exit_code == 0
    result = audit("verify")
    assert result.exit_code == 0
    assert "A backup was restored" in result.output
    assert "intact" not in result.output


def test_acknowledging_one_change_does_not_cover_the_next(trail, audit):
    tamper("UPDATE audit_event SET actor = 'x' WHERE number = 2")
    audit("acknowledge", "--reason", "Known.")
    assert not faults()
    tamper("UPDATE audit_event SET actor = 'y' WHERE number = 2")
    assert len(faults()) == 1


def test_a_missing_trigger_is_a_fault(trail):
    with unguarded():
        assert "append-only" in faults()[0]


def test_entries_of_an_earlier_key_need_that_key(trail, settings, monkeypatch, request):
    old = settings.HOME.key("audit")
    monkeypatch.setenv("CLEARLUMEN_AUDIT_KEY", "n" * 32)
    request.addfinalizer(seals.current_key.cache_clear)
    seals.current_key.cache_clear()
    assert faults()[0] == f"Entries 1 to 8 are {verification.ALTERED}."
    monkeypatch.setenv("CLEARLUMEN_AUDIT_OLD_KEYS", old)
    record(Action.VIEWED, "ana")
    assert not faults()


def test_an_empty_line_among_the_old_keys_is_no_key(trail, monkeypatch):
    monkeypatch.setenv("CLEARLUMEN_AUDIT_OLD_KEYS", f"{'a' * 32}\n\n{'b' * 32}")
    with monkeypatch.context() as patch:
        patch.setattr("webapp.audit.chain.current_key", lambda: seals.Key(""))
        record(Action.VIEWED, "forger")
    assert faults() == [f"Entry 9 is {verification.ALTERED}."]


TEXT = st.text(st.characters(exclude_categories=()), max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.just(date(2020, 1, 2)) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(TEXT, st.dictionaries(TEXT, VALUES, max_size=3))
def test_any_value_comes_back_as_it_was_sealed(text, values):
    awkward = {"": [1e22, -0.0, 1e-7, float("nan"), "\x00\ud800"], 5: (1, 2)}
    record(Action.EDITED, text * 1000, address=text, detail=text, old=awkward, new=values)
    assert not faults()
