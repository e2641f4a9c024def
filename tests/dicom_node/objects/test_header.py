from datetime import date, datetime, time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom import uid

from dicom_node.errors import DicomError
from dicom_node.objects.attributes import item
from dicom_node.objects.header import ObjectKind, read_header, summarise
from dicom_node.objects.procedure import ProcedureHint
from tests.dicom_node.objects import dataset, write


def test_summary_of_a_full_header(tmp_path):
    path = write(
        tmp_path / "a.dcm",
        PatientName="Test^Ann",
        PatientID="P1",
        PatientSex="F",
        PatientBirthDate="19600229",
        AccessionNumber="A1",
        StudyDate="20240131",
        StudyTime="000000",
        StudyDescription="Screening colonoscopy",
        AcquisitionDateTime="20240131091502.5+0100",
        PerformingPhysicianName=["First^Doctor", "Second^Doctor"],
        Manufacturer="Maker",
        ManufacturerModelName="Scope 1",
        NumberOfFrames=75,
    )
    header = read_header(path)
    assert (header.patient_name, header.patient_id, header.patient_sex) == ("Test^Ann", "P1", "F")
    assert header.patient_birth_date == date(1960, 2, 29)
    assert (header.study_date, header.study_time) == (date(2024, 1, 31), time(0))
    assert header.acquired_at == datetime(2024, 1, 31, 9, 15, 2, 500_000)
    assert (header.physician, header.device) == ("First^Doctor", "Maker Scope 1")
    assert (header.frame_count, header.kind, header.is_ours) == (75, ObjectKind.VIDEO, False)
    assert header.hint is ProcedureHint.COLONOSCOPY
    assert "Ann" not in repr(header)


def test_absent_and_malformed_optional_values_read_as_missing(tmp_path, caplog, recwarn):
    path = write(
        tmp_path / "a.dcm",
        StudyDate="20241399",
        StudyTime="noon",
        PatientSex="unknown",
        PatientID="long" * 20,
        NumberOfFrames=987654,
    )
    path.write_bytes(path.read_bytes().replace(b"987654", b"plenty"))
    header = read_header(path)
    assert (header.patient_name, header.patient_sex, header.physician) == ("", "", "")
    assert {header.study_date, header.study_time, header.acquired_at, header.frame_count} == {None}
    assert header.patient_id == "long" * 20
    assert not caplog.text
    assert not recwarn


@pytest.mark.parametrize(
    ("character_set", "name"),
    [
        ("ISO_IR 100", "Müller^Jörg"),
        ("ISO_IR 144", "Иванов^Пётр"),
        ("ISO_IR 192", "Nguyễn^王"),
        ("ISO_IR 127", "قباني^لنزار"),
        ("ISO_IR 166", "นามสกุล^ชื่อ"),
        (["", "ISO 2022 IR 149"], "Hong^Gildong=洪^吉洞=홍^길동"),
        ("GB18030", "Wang^XiaoDong=王^小东"),
        (["", "ISO 2022 IR 87"], "Yamada^Tarou=山田^太郎"),
    ],
)
def test_names_in_any_character_set(tmp_path, character_set, name):
    path = write(tmp_path / "a.dcm", SpecificCharacterSet=character_set, PatientName=name)
    assert read_header(path).patient_name == name


@pytest.mark.parametrize("character_set", ["", "ISO IR 100", "ISO-IR 100", "no such set"])
@pytest.mark.filterwarnings("ignore")
def test_a_missing_or_misspelt_character_set_reads_as_latin_1(tmp_path, character_set):
    path = write(tmp_path / "a.dcm", SpecificCharacterSet="ISO 2022 IR 100", PatientName="Müller")
    path.write_bytes(
        path.read_bytes().replace(b"ISO 2022 IR 100", character_set.ljust(15).encode())
    )
    assert read_header(path).patient_name == "Müller"


def test_an_endless_description_is_shortened_and_an_endless_identifier_refused():
    assert len(summarise(dataset(StudyDescription="x" * 5000)).description) == 512
    with pytest.raises(DicomError, match="patient's ID has over 512"):
        summarise(dataset(PatientID="x" * 513))


@pytest.mark.parametrize("keyword", ["StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"])
@pytest.mark.parametrize("value", [None, "", "../1", "1..2", "1.2\\1.3", "1." * 32 + "1"])
def test_uids_are_validated(keyword, value):
    with pytest.raises(DicomError, match=keyword):
        summarise(dataset(**{keyword: value}))


@pytest.mark.parametrize(
    ("sop_class", "syntax", "frames", "kind"),
    [
        (uid.SecondaryCaptureImageStorage, uid.MPEG4HP41, None, ObjectKind.VIDEO),
        (uid.VideoEndoscopicImageStorage, uid.JPEGBaseline8Bit, 9, ObjectKind.MULTI_FRAME),
        (uid.VideoEndoscopicImageStorage, uid.JPEGBaseline8Bit, 0, ObjectKind.MULTI_FRAME),
        (uid.SecondaryCaptureImageStorage, uid.ExplicitVRLittleEndian, 9, ObjectKind.MULTI_FRAME),
        (uid.VLEndoscopicImageStorage, uid.JPEGBaseline8Bit, None, ObjectKind.STILL),
        (uid.SegmentationStorage, uid.ExplicitVRLittleEndian, 9, ObjectKind.OTHER),
    ],
)
def test_kind(sop_class, syntax, frames, kind):
    assert summarise(dataset(syntax, SOPClassUID=sop_class, NumberOfFrames=frames)).kind is kind


@pytest.mark.parametrize(
    ("description", "hint"),
    [
        ("COLONOSCOPY W/ BIOPSY", "colonoscopy"),
        ("Ileo-Koloskopie", "colonoscopy"),
        ("Colonoscopía", "colonoscopy"),
        ("Gastroenterology: colonoscopy", "colonoscopy"),
        ("Colonoscopy after positive capsule endoscopy", "colonoscopy"),
        ("Colon capsule endoscopy", "capsule"),
        ("Capsule colonoscopy", "capsule"),
        ("Colonoscopy capsule", "unknown"),
        ("Coloscopie par capsule", "capsule"),
        ("CCE following incomplete colonoscopy", "capsule"),
        ("Videokapselendoskopie", "capsule"),
        ("Gastroscopy", "upper-gi"),
        ("ÖGD", "upper-gi"),
        ("UPPER_GI_ENDOSCOPY", "upper-gi"),
        ("EGD + colonoscopy", "unknown"),
        ("EGD/colon", "unknown"),
        ("Gastroscopy before colonoscopy", "unknown"),
        ("Upper GI and lower GI endoscopy", "unknown"),
        ("Gastroenterology", "unknown"),
        ("Colposcopy", "unknown"),
        ("Success", "unknown"),
    ],
)
def test_hint_from_the_description(description, hint):
    assert summarise(dataset(StudyDescription=description)).hint == hint


@pytest.mark.parametrize(
    ("attributes", "hint"),
    [
        ({"AnatomicRegionSequence": [item(CodeMeaning="Colon")]}, "unknown"),
        ({"AnatomicRegionSequence": [item(CodeMeaning="Stomach")]}, "upper-gi"),
        ({"BodyPartExamined": "STOMACH", "StudyDescription": "EGD + colonoscopy"}, "unknown"),
        ({"SeriesDescription": "EGD", "StudyDescription": "EGD + colonoscopy"}, "upper-gi"),
        (
            {"ManufacturerModelName": "PillCam COLON 2", "StudyDescription": "Colonoscopy"},
            "capsule",
        ),
        ({"ProcedureCodeSequence": [item(CodeMeaning="Colonoscopy")]}, "colonoscopy"),
    ],
)
def test_hint_from_several_attributes(attributes, hint):
    assert summarise(dataset(**attributes)).hint == hint


@given(st.text(max_size=40))
def test_any_text_is_summarised_without_control_characters(value):
    header = summarise(dataset(StudyDescription=value, PatientID=value))
    assert all(character >= " " for character in header.description + header.patient_id)


@pytest.mark.parametrize("content", [b"", b"plain text" * 50])
def test_a_file_that_is_not_dicom(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(DicomError, match="not a DICOM object"):
        read_header(tmp_path / "a")


HUGE_VALUE = b"\x42\x00\x11\x00OB\0\0" + (1 << 30).to_bytes(4, "little")


@pytest.mark.parametrize(
    "content",
    [b"\xfe\xff\x00\xe0\0\0\0\0" * 2000, b"\xfe\xff\x00\xe0\xff\xff\xff\xff" + HUGE_VALUE],
    ids=["countless items", "a huge value"],
)
def test_a_header_cannot_fill_the_memory(tmp_path, monkeypatch, content):
    monkeypatch.setattr("dicom_node.objects.header.MOST_READS", 1000)
    path = write(tmp_path / "a.dcm")
    with path.open("ab") as file:
        file.write(b"\x00\x52\x30\x92SQ\0\0\xff\xff\xff\xff" + content)
        file.truncate(1 << 31)
    with pytest.raises(DicomError, match="header is too large"):
        read_header(path)
