"""Tiny objects, and the node in this process, for tests that need no analysis."""

from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from django.utils import timezone
from pydicom import uid

from dicom_node.net.associations import Peer
from dicom_node.objects.attributes import item
from tests.dicom_node.objects import encapsulated, write
from tests.system.installation import free_ports
from tests.webapp.made import colonoscopy_result, make_study, sign
from tests.webapp.queues import run_delivery_queue
from tests.webapp.variables import set_variables
from webapp.jobs.celery import Queue
from webapp.jobs.registry import handlers
from webapp.server.node import Node
from webapp.storage import StagedFiles
from webapp.studies.delivery import queue_deliveries
from webapp.studies.models import Result

RESULT = colonoscopy_result((3, 3, 3))
IMAGE, SEG = uid.SecondaryCaptureImageStorage, uid.SegmentationStorage
SR, PDF = uid.ComprehensiveSRStorage, uid.EncapsulatedPDFStorage


def video(folder, study_uid=None, syntax=uid.MPEG4HP41, **attributes):
    usual = {
        "StudyInstanceUID": study_uid or uid.generate_uid(),
        "PatientID": "SYNTHETIC-1",
        "PatientName": "Synthetic^One",
        "Modality": "ES",
        "StudyDate": "20240301",
        "PixelData": encapsulated([b"not analysed"]),
    }
    return write(folder / uid.generate_uid(), syntax, **usual | attributes)


def _stored(study, sop_class, number, **attributes):
    """Its UID is the study's, and then the number."""
    with TemporaryDirectory() as folder, StagedFiles("results") as staged:
        path = write(
            Path(folder, "object"),
            uid.ExplicitVRLittleEndian,
            SOPClassUID=sop_class,
            SOPInstanceUID=f"{study.uid}.{number}",
            StudyInstanceUID=study.uid,
            Manufacturer="Clearlumen",
            **attributes,
        )
        name = staged.add(path, ".dcm")
        staged.confirm()
    return name


def analysed(*senders, **fields):
    """A study whose result is key images 1 and 2, segmentation 3 and report 4."""
    study = make_study(RESULT, **{"state": "analysed"} | fields)
    files = [_stored(study, kind, n) for n, kind in enumerate([IMAGE, IMAGE, SEG, SR], 1)]
    Result.objects.filter(study=study).update(dicom_files=files)
    study.refresh_from_db()
    study.recipients.set(senders)
    queue_deliveries(study)
    return study


def signed(study):
    """Version 1 is PDF 11 and report 12, and so on. It cites objects 1 and 3."""
    number = 10 * (study.reports.count() + 1)
    cited = [item(ReferencedSOPInstanceUID=f"{study.uid}.{each}") for each in (1, 3)]
    report = _stored(study, SR, number + 2, ReferencedSOPSequence=cited)
    queue_deliveries(sign(study, dicom_files=[_stored(study, PDF, number + 1), report]))
    return study


def numbers(uids):
    return [int(each.rpartition(".")[2]) for each in uids]


def work_without_pauses():
    for handler in handlers(Queue.DELIVERY):
        handler.model.objects.exclude(due_at=None).update(due_at=timezone.now())
    run_delivery_queue()


class Ports:
    """Chosen early, for an archive that must know them before the node starts."""

    def __init__(self):
        self.plain, self.tls, self.web = free_ports(3)

    def node(self, tls=False):
        return Peer("CLEARLUMEN", "127.0.0.1", self.tls if tls else self.plain)

    @contextmanager
    def listening(self, settings, monkeypatch, credentials=None):
        variables = {"DICOM_PORT": self.plain, "DICOMWEB_PORT": self.web, "DISK_RESERVE_MB": 0}
        if credentials:
            variables |= {
                "DICOM_TLS_PORT": self.tls,
                "DICOM_TLS_CERTIFICATE": credentials.certificate,
                "DICOM_TLS_KEY": credentials.key,
                "DICOM_TLS_CA": credentials.authorities,
            }
        set_variables(settings, monkeypatch, **variables)
        node = Node()
        try:
            yield
        finally:
            node.stop()
