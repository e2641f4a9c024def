from random import Random

import pytest

from dicom_node.objects.attributes import item
from dicom_node.objects.indication import indication_in, indication_of
from ml.findings import Indication

SAID = {
    "positive-test": [
        "FIT+",
        "Positive faecal immunochemical test",
        "Screening colonoscopy after positive FOBT",
        "Abnormal CT colonography",
        "qFIT 120 ug/g, no symptoms",
        "Fecal occult blood",
    ],
    "symptoms": [
        "Rectal bleeding",
        "Iron deficiency anaemia, FIT negative",
        "Screening, change in bowel habit",
        "No pain, but diarrhoea",
    ],
    "surveillance": ["Polyp surveillance", "Screening; personal history of colonic polyps"],
    "screening": [
        "SCREENING_COLONOSCOPY",
        "Asymptomatic, screening",
        "Screening, no rectal bleeding",
        "Dépistage",
        "Vorsorgekoloskopie",
        "Screening (negative FIT)",
    ],
    "unknown": [
        "",
        "Colonoscopy",
        "Outfit",
        "Non-screening colonoscopy",
        "Bowel cancer screening programme",
        "Screening, suspected mass",
    ],
}


@pytest.mark.parametrize("indication", SAID)
def test_words(indication):
    assert {text: indication_in(text) for text in SAID[indication]} == dict.fromkeys(
        SAID[indication], indication
    )


def test_no_other_words_make_an_urgent_reason_routine():
    random, every = Random(0), [text for texts in SAID.values() for text in texts]
    for _ in range(300):
        texts = [random.choice(SAID["positive-test"] + SAID["symptoms"]), *random.sample(every, 2)]
        random.shuffle(texts)
        assert indication_in(*texts) in (Indication.POSITIVE_TEST, Indication.SYMPTOMS), texts


def test_the_request_outranks_a_routine_description():
    header = item(StudyDescription="Screening colonoscopy")
    assert indication_of(header) is Indication.SCREENING
    code = item(CodeValue="R19.5", CodingSchemeDesignator="I10", CodeMeaning="Befund")
    header.RequestAttributesSequence = [item(ReasonForRequestedProcedureCodeSequence=[code])]
    assert indication_of(header) is Indication.POSITIVE_TEST
