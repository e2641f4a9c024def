"""A bundle as one object in the storage, where every worker can reach it."""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import BadZipFile, ZipFile

from django.db import transaction

from ml.bundles import MANIFEST, MODEL_CARD, Bundle, file_hash, load_bundle
from ml.errors import BundleError
from webapp.bundles.models import KnownBundle
from webapp.bundles.registry import remember
from webapp.jobs.presence import scratch_folder
from webapp.storage import StagedFiles, local_copies
from webapp.storage.backend import backend

LARGEST_BUNDLE = 4 << 30
LARGEST_TEXT = 16 << 20


def open_checked(folder: Path) -> Bundle:
    """Every file that the manifest lists is there, with its hash."""
    for path in (folder / MANIFEST, folder / MODEL_CARD):
        if path.is_file() and path.stat().st_size > LARGEST_TEXT:
            raise BundleError(f"{path.name} is over {LARGEST_TEXT >> 20} MB.")
    bundle = load_bundle(folder)
    if not f"{bundle.manifest.name}{bundle.manifest.version}".isprintable():
        raise BundleError("The bundle's name or version holds a control character.")
    for name, expected in bundle.manifest.sha256.items():
        if not (folder / name).is_file() or file_hash(folder / name) != expected:
            raise BundleError(f"{name} is missing, or does not match its hash in the manifest.")
    return bundle


@contextmanager
def unzipped(file: Path | IO[bytes]) -> Iterator[Bundle]:
    with TemporaryDirectory(dir=scratch_folder()) as folder:
        yield _unzip(file, Path(folder))


def keep(bundle: Bundle) -> KnownBundle:
    """Store its files. Doing so again mends a copy that was lost or damaged."""
    known = remember(bundle)
    with TemporaryDirectory(dir=scratch_folder()) as folder, StagedFiles("bundles") as staged:
        path = Path(folder, "bundle.zip")
        with ZipFile(path, "w", strict_timestamps=False) as archive:
            for name in {MANIFEST, *bundle.manifest.sha256}:
                archive.write(bundle.folder / name, name)
            archive.writestr(MODEL_CARD, known.card)
        name = staged.add(path, ".zip")
        with transaction.atomic():
            known = KnownBundle.objects.select_for_update().get(pk=known.pk)
            former, known.archive = known.archive.name, name
            known.save(update_fields=["archive"])
        staged.confirm()
    if former:
        backend.erase(former)
    return known


def fetch(known: KnownBundle) -> Bundle:
    """A copy that lasts as long as this process."""
    if not known.archive:
        raise BundleError(f"The networks of {known} are not stored here. Add the bundle again.")
    folder = scratch_folder() / known.digest
    folder.mkdir(exist_ok=True)
    with local_copies([known.archive.name]) as (path,):
        bundle = _unzip(path, folder)
    if bundle.identity != known.identity:
        raise BundleError(f"The stored copy of {known} has been altered. Add the bundle again.")
    return bundle


def _unzip(file: Path | IO[bytes], folder: Path) -> Bundle:
    """The bundle may lie in a folder within the zip. No path in it is followed."""
    try:
        with ZipFile(file) as archive:
            members = {PurePosixPath(each.filename): each for each in archive.infolist()}
            homes = [path.parent for path in members if path.name == MANIFEST]
            if len(homes) != 1:
                raise BundleError(f"The zip must hold one {MANIFEST}, not {len(homes)}.")
            files = {
                path.name: member
                for path, member in members.items()
                if path.parent == homes[0] and path.name[:1] not in "." and not member.is_dir()
            }
            if sum(member.file_size for member in files.values()) > LARGEST_BUNDLE:
                raise BundleError(f"The bundle is over {LARGEST_BUNDLE >> 30} GB.")
            for name, member in files.items():
                with archive.open(member) as source, (folder / name).open("wb") as target:
                    shutil.copyfileobj(source, target)
    except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:  # the last: encrypted
        raise BundleError(f"The file is not a readable zip: {error}.") from error
    try:
        return open_checked(folder)
    except BundleError as error:
        raise BundleError(str(error).replace(f"{folder}/", "")) from error
