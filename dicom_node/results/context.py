"""What all the objects of one result share: patient, study, equipment and the source of UIDs."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from pathlib import Path

from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.uid import UID, ExplicitVRLittleEndian
from pydicom.valuerep import CUSTOMIZABLE_CHARSET_VR, DA, TM

from dicom_node.files import file_meta, save_durably
from dicom_node.identity import MANUFACTURER, SOFTWARE_VERSION, derived_uid
from dicom_node.objects.attributes import code_item, item
from dicom_node.objects.header import Header
from dicom_node.objects.values import text
from dicom_node.results.codes import PRIVATE_SCHEME
from ml.findings import Findings, KeyFrame


@dataclass(frozen=True)
class Series:
    modality: str
    number: int
    description: str


@dataclass(frozen=True, repr=False)  # a repr would carry patient data into logs
class Patient:
    """Whose a study is, where that is not what its recordings say."""

    name: str
    id: str
    issuer: str = ""
    birth_date: date | None = None
    sex: str = ""

    def write_to(self, dataset: Dataset) -> None:
        dataset.PatientName, dataset.PatientID = self.name, self.id
        dataset.PatientBirthDate, dataset.PatientSex = DA(self.birth_date), self.sex
        dataset.pop("IssuerOfPatientID", None)
        if self.issuer:
            dataset.IssuerOfPatientID = self.issuer


@dataclass(frozen=True)
class ObjectContext:
    """New objects join the study of the first source."""

    sources: Sequence[Header]
    seed: str
    created: datetime  # without a zone, it is this machine's time
    patient: Patient | None = None

    def uid(self, role: str) -> UID:
        return derived_uid(self.sources[0].study_uid, self.seed, role)

    @property
    def algorithm_parameters(self) -> dict[str, str]:
        return {}

    def new_object(
        self, sop_class: UID, series: Series, number: int, syntax: UID = ExplicitVRLittleEndian
    ) -> Dataset:
        dataset = _study(self.sources[0])
        (self.patient or _patient(self.sources[0])).write_to(dataset)
        self.write_time_to(dataset)
        dataset.file_meta = file_meta(syntax)
        dataset.SOPClassUID = sop_class
        dataset.SOPInstanceUID = self.uid(f"{sop_class} {number}")
        dataset.InstanceNumber = number
        dataset.SeriesInstanceUID = self.uid(f"{sop_class} series")
        dataset.Modality = series.modality
        dataset.SeriesNumber = series.number
        dataset.SeriesDescription = series.description
        dataset.Manufacturer = dataset.ManufacturerModelName = MANUFACTURER
        dataset.SoftwareVersions = SOFTWARE_VERSION
        dataset.CodingSchemeIdentificationSequence = [
            item(CodingSchemeDesignator=PRIVATE_SCHEME, CodingSchemeName=f"{MANUFACTURER} codes")
        ]
        return dataset

    @property
    def local_time(self) -> datetime:
        zone = _time_zone(self.sources[0])
        return self.created.astimezone(zone) if zone else self.created

    def write_time_to(self, dataset: Dataset) -> None:
        """One offset governs all times of an object, and the study's time is the source's."""
        created = self.local_time
        if _time_zone(self.sources[0]):
            dataset.TimezoneOffsetFromUTC = created.strftime("%z")
        dataset.SeriesDate = dataset.ContentDate = created.strftime("%Y%m%d")
        dataset.SeriesTime = dataset.ContentTime = created.strftime("%H%M%S")


@dataclass(frozen=True, kw_only=True)
class ResultContext(ObjectContext):
    findings: Findings

    @property
    def algorithm_parameters(self) -> dict[str, str]:
        bundle = self.findings.bundle
        return {
            "bundle": bundle.name,
            "bundle_version": bundle.version,
            "architecture": bundle.architecture,
            "bundle_sha256": bundle.digest,
        }

    def new_object(
        self, sop_class: UID, series: Series, number: int, syntax: UID = ExplicitVRLittleEndian
    ) -> Dataset:
        dataset = super().new_object(sop_class, series, number, syntax)
        dataset.DeviceSerialNumber = self.findings.bundle.digest[:16]
        return dataset

    def frame_numbers(self, key_frame: KeyFrame) -> list[int] | None:
        """A reference to a single-frame image may carry no frame number."""
        is_multi_frame = self.sources[key_frame.recording].frame_count is not None
        return [int(key_frame.frame_number)] if is_multi_frame else None

    def source_image(self, key_frame: KeyFrame, *, on_its_pixels: bool) -> Dataset:
        """An item of a Source Image Sequence."""
        source = reference(self.sources[key_frame.recording])
        if numbers := self.frame_numbers(key_frame):
            source.ReferencedFrameNumber = numbers
        source.SpatialLocationsPreserved = "YES" if on_its_pixels else "NO"
        source.PurposeOfReferenceCodeSequence = [
            code_item(codes.DCM.SourceImageForImageProcessingOperation)
        ]
        return source


@dataclass(frozen=True)
class ResultFiles:
    paths: list[Path]  # in the order to send them: the report comes after what it cites
    report_uid: str

    @property
    def report(self) -> Path:
        return self.paths[-1]


def save_objects(objects: Mapping[str, Dataset], folder: Path) -> ResultFiles:
    """Each under its name. The last is the report."""
    paths = [_save(dataset, folder / f"{name}.dcm") for name, dataset in objects.items()]
    return ResultFiles(paths, [*objects.values()][-1].SOPInstanceUID)


def _save(dataset: Dataset, target: Path) -> Path:
    # Older archives refuse UTF-8, so it is declared only when some text needs it.
    texts = (str(each.value) for each in dataset.iterall() if each.VR in CUSTOMIZABLE_CHARSET_VR)
    if not all(text.isascii() for text in texts):
        dataset.SpecificCharacterSet = "ISO_IR 192"
    return save_durably(dataset, target)


def reference(header: Header) -> Dataset:
    return item(
        ReferencedSOPClassUID=header.sop_class_uid, ReferencedSOPInstanceUID=header.instance_uid
    )


def _patient(source: Header) -> Patient:
    """Identifiers are copied as they are; a malformed date or sex is left empty."""
    return Patient(
        source.patient_name,
        source.patient_id,
        source.patient_id_issuer,
        source.patient_birth_date,
        source.patient_sex,
    )


def _study(source: Header) -> Dataset:
    dataset = item(
        StudyInstanceUID=source.study_uid,
        StudyDate=DA(source.study_date),
        StudyTime=TM(source.study_time),
        StudyID=text(source.dataset, "StudyID"),
        AccessionNumber=source.accession_number,
        ReferringPhysicianName=text(source.dataset, "ReferringPhysicianName"),
    )
    if description := text(source.dataset, "StudyDescription"):
        dataset.StudyDescription = description
    return dataset


def _time_zone(source: Header) -> tzinfo | None:
    """A device may give its offset only at the end of the time of acquisition."""
    offsets = (
        text(source.dataset, "TimezoneOffsetFromUTC"),
        text(source.dataset, "AcquisitionDateTime")[-len("+0100") :],
    )
    for offset in offsets:
        with suppress(ValueError):
            return datetime.strptime(offset, "%z").tzinfo
    return None
