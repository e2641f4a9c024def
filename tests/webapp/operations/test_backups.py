import gzip
from threading import Thread

import pytest
from django import db
from django.apps import apps
from django.core.files.storage import default_storage

from ml.errors import InputError
from tests.webapp.made import colonoscopy_result, make_study
from webapp.operations.backups import ledger, tables
from webapp.operations.backups.making import BackupOptions, make_backup
from webapp.operations.models import Policy
from webapp.studies.models import Instance, Study


@pytest.fixture
def back_up(transactional_db, tmp_path):
    return lambda keep=None, **contents: make_backup(
        tmp_path / "b", BackupOptions(**contents), keep
    )


def test_others_write_during_a_snapshot_and_it_does_not_see_them(transactional_db):
    def write():
        Policy.objects.create()
        db.connection.close()

    with tables.snapshot():
        assert not Study.objects.exists()
        (writer := Thread(target=write)).start()
        writer.join()
        assert not Policy.objects.exists()
    assert Policy.objects.exists()


def test_video_removed_while_objects_are_copied_leaves_a_consistent_backup(
    back_up, push, video, second_video, monkeypatch
):
    push(video), push(second_video)
    opened = []

    def open_after_removal(name):
        opened.append(name)
        if len(opened) == 2:
            list(map(default_storage.delete, opened))
            Instance.objects.update(file="")
        return default_storage.open(name)

    monkeypatch.setattr(ledger, "open_object", open_after_removal)
    backup, manifest = back_up()
    assert (manifest.missing, manifest.objects) == ([], 0)
    assert b"received/" not in gzip.decompress(backup.table("studies_instance").read_bytes())
    assert not list(backup.folder.rglob("*.dcm"))
    assert backup.check() == manifest


def test_backups_share_files_and_old_ones_go_only_after_a_complete_one(back_up):
    name = make_study(colonoscopy_result([3, 3, 3])).result.track_file.name
    (first, _), (second, _) = back_up(), back_up(keys=False)
    assert (first.folder / "objects" / name).samefile(second.folder / "objects" / name)
    assert first.key("audit").exists() and not second.key("audit").exists()
    back_up(keep=2)
    assert not first.folder.exists() and second.check()

    default_storage.delete(name)
    assert back_up(keep=1, full=True)[1].missing == [name]
    assert second.check()


def test_only_our_own_backups_are_deleted_or_shared_with(back_up, monkeypatch):
    name = make_study(colonoscopy_result([3, 3, 3])).result.track_file.name
    (foreign, _), (damaged, _) = back_up(), back_up()
    (damaged.folder / "SHA256SUMS").unlink()
    former_key = foreign.key("audit").read_text()
    monkeypatch.setenv("CLEARLUMEN_AUDIT_KEY", "k" * 32)
    ours, _ = back_up(keep=1)
    assert foreign.check() and damaged.folder.exists()
    assert not (ours.folder / "objects" / name).samefile(foreign.folder / "objects" / name)
    monkeypatch.setenv("CLEARLUMEN_AUDIT_OLD_KEYS", former_key)
    back_up(keep=1)
    assert not foreign.folder.exists()


def test_a_backup_without_objects_replaces_none_that_has_them(back_up):
    name = make_study(colonoscopy_result([3, 3, 3])).result.track_file.name
    (whole, _), (bare, _) = back_up(), back_up(objects=False)
    back_up(keep=1, objects=False)
    assert whole.check() and not bare.folder.exists()
    assert (back_up()[0].folder / "objects" / name).samefile(whole.folder / "objects" / name)


def test_a_clock_that_was_ahead_does_not_cost_the_new_backup(back_up):
    early = back_up()[0].folder
    early.rename(early.with_name(f"2999{early.name[4:]}"))
    assert back_up(keep=1)[0].check()


def test_a_later_releases_schema_is_refused():
    with pytest.raises(InputError, match="later release"):
        tables.models_at([("studies", "9999_future")])


def test_no_table_in_a_backup_refers_to_one_that_is_left_out():
    models = {each._meta.db_table: each for each in apps.get_models(include_auto_created=True)}
    for name in tables.LEFT_OUT:
        assert not models[name]._meta.related_objects
