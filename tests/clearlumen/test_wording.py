import pytest

from clearlumen.wording import as_text, person
from tests.findings import CAPSULE_COLON, NO_CECUM, SIGMOIDOSCOPY, WITH_GAPS


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("Family^Given^M", "Family, Given M"),
        ("Family^^^", "Family"),
        ("=山田^太郎", "山田, 太郎"),
        ("", ""),
    ],
)
def test_names(name, shown):
    assert person(name) == shown


@pytest.mark.parametrize(
    ("findings", "said", "unsaid"),
    [
        (
            WITH_GAPS,
            [
                "Missing Video 2 is cut short. A length of 31.0 s is missing from 3:20.",
                "Missing Video 3 never arrived. An unknown length is missing.",
                "Right colon 2 2:00 to 4:30",
                "Withdrawal time 8:00 Inspection time 6:35",
            ],
            "candidates",
        ),
        (
            NO_CECUM,
            ["All that was seen 2 of 3", "Cecum candidates 5:10.2, 1:00.0, 1:01:40.0"],
            "Right colon",
        ),
        (SIGMOIDOSCOPY, ["Sigmoidoscopy: inadequate", "Left colon 1"], "Cecum"),
        (CAPSULE_COLON, ["Colon 1:30 to 10:00", "CC-Clear 1 of 3"], "Total"),
    ],
    ids=["gaps", "no cecum", "sigmoidoscopy", "capsule"],
)
def test_the_text_says_what_the_findings_hold(findings, said, unsaid):
    text = " ".join(as_text(findings).split())
    assert [words for words in said if words not in text] == []
    assert unsaid not in text
