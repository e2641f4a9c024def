"""The CLEARLUMEN_* variables for TLS, DICOMweb and the disk's reserve."""

from pathlib import Path
from typing import Self

from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage
from pydantic import BaseModel, NonNegativeInt, model_validator

from dicom_node.net.spool import Spool
from dicom_node.net.tls import Credentials
from webapp.config.environment import Port, read_variables


class NodeVariables(BaseModel):
    dicom_tls_port: Port | None = None
    dicom_tls_certificate: Path | None = None
    dicom_tls_key: Path | None = None
    dicom_tls_ca: Path | None = None
    dicomweb_port: Port | None = None
    disk_reserve_mb: NonNegativeInt | None = None

    @model_validator(mode="after")
    def _tls_is_complete(self) -> Self:
        if self.dicom_tls_port and not (self.dicom_tls_certificate and self.dicom_tls_ca):
            raise ValueError(
                "CLEARLUMEN_DICOM_TLS_PORT needs CLEARLUMEN_DICOM_TLS_CERTIFICATE and "
                "CLEARLUMEN_DICOM_TLS_CA"
            )
        return self


def credentials() -> Credentials:
    given = read_variables(NodeVariables)
    return Credentials(given.dicom_tls_certificate, given.dicom_tls_key, given.dicom_tls_ca)


def spool(folder: Path | None = None) -> Spool:
    reserve_mb = read_variables(NodeVariables).disk_reserve_mb
    reserve = None if reserve_mb is None else reserve_mb << 20
    on_disk = isinstance(default_storage, FileSystemStorage)
    later_folders = [Path(default_storage.location)] if on_disk else []  # type: ignore[attr-defined]
    return Spool(folder or settings.HOME.spool, reserve, later_folders)
