"""The node's TLS credentials and spool, as the settings describe them."""

from pathlib import Path

from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage

from dicom_node.net.spool import Spool
from dicom_node.net.tls import Credentials


def credentials() -> Credentials:
    given = settings.ENVIRONMENT
    return Credentials(given.dicom_tls_certificate, given.dicom_tls_key, given.dicom_tls_ca)


def spool(folder: Path | None = None) -> Spool:
    reserve_mb = settings.ENVIRONMENT.disk_reserve_mb
    reserve = None if reserve_mb is None else reserve_mb << 20
    on_disk = isinstance(default_storage, FileSystemStorage)
    later_folders = [Path(default_storage.location)] if on_disk else []  # type: ignore[attr-defined]
    return Spool(folder or settings.HOME.spool, reserve, later_folders)
