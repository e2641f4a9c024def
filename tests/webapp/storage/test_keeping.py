"""The same promises from a folder and from a bucket."""

import errno
import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from django.db import OperationalError, connection, transaction

from tests.webapp.made import make_study
from webapp.jobs.presence import scratch_folder
from webapp.jobs.roles import Role
from webapp.server.sweep import Leftovers
from webapp.storage import StagedFiles, local_copies, open_object
from webapp.storage.staging_locks import SpareLease
from webapp.studies.models import Instance, Result


def sweep():
    leftovers = Leftovers(Role.NODE)
    leftovers.sweep()
    leftovers.sweep()


def test_a_large_file_is_taken_and_read_back_in_parts(names, tmp_path):
    content = np.random.default_rng(0).bytes(20 << 20)
    (spooled := tmp_path / "spooled").write_bytes(content)
    with StagedFiles("received") as staged:
        name = staged.add(spooled, ".dcm")
        staged.confirm()
    sweep()
    assert names() == {name}
    assert not spooled.exists()
    with open_object(name) as file:
        assert file.seek(0, os.SEEK_END) == len(content)
        assert file.read(1) == b""
        for start, count in [(9 << 20, 3 << 20), (5, 10), (len(content) - 3, 10)]:
            file.seek(start)
            assert file.read(count) == content[start : start + count]
        file.seek(-(2 << 20), os.SEEK_END)
        assert file.read() == content[-(2 << 20) :]


@pytest.mark.parametrize("is_on_another_disk", [False, True])
def test_a_file_that_is_already_synced_is_taken(names, tmp_path, monkeypatch, is_on_another_disk):
    def replace(source, target):
        if is_on_another_disk and source == spooled:
            raise OSError(errno.EXDEV, "Another disk")
        os.rename(source, target)  # noqa: PTH104

    monkeypatch.setattr(Path, "replace", replace)
    (spooled := tmp_path / "spooled").write_bytes(b"image")
    with StagedFiles("received") as staged:
        name = staged.add(spooled, ".dcm", is_synced=True)
        staged.confirm()
    with open_object(name) as file:
        assert (file.read(), names(), spooled.exists()) == (b"image", {name}, False)


def test_many_objects_are_copied_in_order_and_the_copies_go(names):
    contents = [b"", *(b"%d" % number for number in range(40))]
    before = set(scratch_folder().iterdir())
    with StagedFiles("received") as staged:
        saved = [staged.add_bytes(content, ".dcm") for content in contents]
        with local_copies(saved) as paths:
            assert [path.read_bytes() for path in paths] == contents
        with pytest.raises(FileNotFoundError), local_copies([*saved, "gone"]) as paths:
            paths[-1].read_bytes()
    assert set(scratch_folder().iterdir()) == before
    assert not names()


def test_the_sweep_spares_what_a_row_is_about_to_name(names):
    with StagedFiles("results") as staged:
        name = staged.add_bytes(b"kept", ".dcm")
        sweep()
        assert names() == {name}


@pytest.mark.parametrize("column", ["file", "list", None])
def test_after_a_lost_commit_the_sweep_keeps_only_what_a_row_names(names, column, settings):
    with suppress(OperationalError), StagedFiles("results") as staged:
        name = staged.add_bytes(b"in doubt", ".dcm")
        study = make_study()
        if column == "file":
            Instance.objects.create(study=study, file=name, size=1)
        elif column == "list":
            Result.objects.create(study=study, findings_json={}, source_uids=[], dicom_files=[name])
        raise OperationalError
    Leftovers(Role.NODE).sweep()
    assert names() == {name}
    sweep()
    assert names() == ({name} if column else set())
    assert not any(settings.HOME.staging_locks.iterdir())


def test_a_lease_that_is_used_again_shields_and_sweeps_only_the_last_files(names, settings):
    spare, kept = SpareLease(), set()
    for is_lost in (False, False, True, False):
        with suppress(OperationalError), StagedFiles("received", spare) as staged:
            name = staged.add_bytes(b"image", ".dcm")
            sweep()
            assert names() == {name, *kept}
            if is_lost:
                raise OperationalError
            staged.confirm()
            kept.add(name)
    assert len(list(settings.HOME.staging_locks.iterdir())) == 1
    del spare, staged
    assert not any(settings.HOME.staging_locks.iterdir())


def test_a_start_on_the_wrong_database_deletes_nothing(transactional_db, folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(connection.settings_dict, "NAME", "the right one")
        with suppress(OperationalError), StagedFiles("received") as staged:
            name = staged.add_bytes(b"named elsewhere", ".dcm")
            raise OperationalError
    sweep()
    assert folder() == {name}


def test_files_confirmed_in_a_transaction_that_fails_are_swept(names):
    with suppress(KeyError), transaction.atomic(), StagedFiles("results") as staged:
        staged.add_bytes(b"rolled back", ".dcm")
        staged.confirm()
        raise KeyError
    sweep()
    assert not names()


def test_a_half_written_object_is_swept(names, request, tmp_path):
    with suppress(KeyboardInterrupt), StagedFiles("received") as staged:
        half = f"{staged.add_bytes(b'whole', '.dcm')}.half"
        if "bucket" in request.fixturenames:
            server = request.getfixturevalue("seaweed")
            server.client.create_multipart_upload(Bucket=server.bucket, Key=half)
        else:
            (tmp_path / "share" / f"{half.rpartition('/')[2]}.draft").touch()
        raise KeyboardInterrupt
    assert len(names()) == 2
    sweep()
    assert not names()
