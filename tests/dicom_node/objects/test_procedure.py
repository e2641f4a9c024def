import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicom_node.objects.procedure import is_sigmoidoscopy, other_examination, other_modality
from tests.dicom_node.objects import dataset

OTHERS = {
    "Small bowel capsule endoscopy": "small-bowel",
    "SBCE after negative colonoscopy": "small-bowel",
    "PillCam SB3": "small-bowel",
    "Dünndarm-Kapselendoskopie": "small-bowel",
    "Vidéocapsule du grêle": "small-bowel",
    "Oesophageal capsule": "esophageal",
    "PillCam ESO 2": "esophageal",
    "Endoscopic ultrasound": "ultrasound",
    "EBUS": "ultrasound",
    "BRONCHOSCOPY_FLEX": "bronchoscopy",
    "Broncoscopia, oncology": "bronchoscopy",
    "Zystoskopie": "urinary",
    "Flexible cystoscopy": "urinary",
    "Laparoscopic cholecystectomy": "laparoscopy",
    "Direct laryngoscopy": "throat",
    "Colposcopy": "gynecological",
    "Knee arthroscopy": "arthroscopy",
}


@pytest.mark.parametrize(("description", "name"), OTHERS.items())
def test_another_examination_is_named(description, name):
    assert name in other_examination(dataset(StudyDescription=description))


@pytest.mark.parametrize(
    "description",
    [
        "Capsule endoscopy",
        "Small bowel and colon capsule",
        "PillCam Crohn's, small bowel",
        "Pan-enteric capsule",
        "Cystoscopy + colonoscopy",
        "Ileocolonoscopy before laparoscopy",
        "Rectal EUS",
        "Enteroscopy",
        "Endoscopy after ultrasound",
        "Gastroscopy",
        "",
    ],
)
def test_what_may_be_a_colon_is_no_other_examination(description):
    assert other_examination(dataset(StudyDescription=description)) is None


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(sorted(OTHERS)), max_size=2), st.text("abc ,+", max_size=5))
def test_nothing_rules_out_a_study_that_names_the_colon(others, filler):
    described = dataset(SeriesDescription=filler.join(others)[:64], StudyDescription="Colon")
    assert other_examination(described) is None


def test_the_modality_and_the_body_part_speak_too():
    modalities = [other_modality(dataset(Modality=each)) for each in ("US", "CT", "ES", "XC", "")]
    assert modalities == ["US", "CT", None, None, None]
    assert other_examination(dataset(StudyDescription="", BodyPartExamined="BLADDER"))
    assert not other_examination(dataset(StudyDescription="Colonoscopy", BodyPartExamined="LUNG"))


@pytest.mark.parametrize(
    ("series", "study", "expected"),
    [
        ("", "Flexible sigmoidoscopy", True),
        ("Video 1", "FLEXI-SIG", True),
        ("", "Rektosigmoidoskopie", True),
        ("", "EGD + sigmoidoscopy", True),
        ("", "Sigmoidoscopy after incomplete colonoscopy", True),
        ("", "Colonoscopy after sigmoidoscopy", False),
        ("", "Colonoscopy / sigmoidoscopy", False),
        ("Colonoscopy", "Sigmoidoscopy", False),
        ("Sigmoid colon", "Colonoscopy", False),
    ],
)
def test_a_sigmoidoscopy(series, study, expected):
    assert is_sigmoidoscopy(dataset(SeriesDescription=series, StudyDescription=study)) is expected
