"""Files that survive a power cut, and that no reader sees half written."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from pydicom import Dataset, FileMetaDataset
from pydicom.uid import UID

from dicom_node.identity import IMPLEMENTATION_CLASS_UID, IMPLEMENTATION_VERSION_NAME


def file_meta(transfer_syntax: UID) -> FileMetaDataset:
    meta = FileMetaDataset()
    meta.TransferSyntaxUID = transfer_syntax
    meta.ImplementationClassUID = IMPLEMENTATION_CLASS_UID
    meta.ImplementationVersionName = IMPLEMENTATION_VERSION_NAME
    return meta


def move_durably(source: Path, target: Path) -> None:
    """Rename a file that is already on disk, within one file system."""
    _make_folder(target.parent)
    source.replace(target)
    _sync(target.parent)


def save_durably(dataset: Dataset, target: Path) -> Path:
    _make_folder(target.parent)
    with TemporaryDirectory(dir=target.parent, prefix=".") as folder:
        draft = Path(folder, "draft")
        dataset.save_as(draft, enforce_file_format=True)
        _sync(draft)
        move_durably(draft, target)
    return target


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
