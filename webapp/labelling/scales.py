"""What is asked, and the key for each answer."""

from dataclasses import dataclass

from ml.findings import Procedure

SKIP, IDENTIFYING, UNUSABLE = "skip", "identifying", "unusable"


@dataclass(frozen=True)
class Choice:
    key: str
    value: str
    label: str
    meaning: str = ""


@dataclass(frozen=True)
class Scale:
    name: str
    question: str
    choices: tuple[Choice, ...]  # where two people differ, the earlier choice counts
    procedures: tuple[Procedure, ...] = (Procedure.COLONOSCOPY,)

    @property
    def values(self) -> list[str]:
        return [choice.value for choice in self.choices]


def _grades(*texts: tuple[str, str]) -> tuple[Choice, ...]:
    return tuple(Choice(str(score), str(score), *text) for score, text in enumerate(texts))


_BBPS = _grades(
    ("Unprepared", "Solid stool hides the mucosa."),
    ("Partly seen", "Stain, stool or cloudy fluid hides parts of it."),
    ("Well seen", "A little stain, small pieces or cloudy fluid."),
    ("Clean", "All of the mucosa shows, and nothing remains."),
)
_CC_CLEAR = _grades(
    ("Under 50% visible", ""),
    ("50% to 75% visible", ""),
    ("Over 75% visible", ""),
    ("Over 90% visible", ""),
)
_NO_LABEL = (
    Choice("s", SKIP, "Skip", "Somebody else may answer."),
    Choice(
        "x",
        IDENTIFYING,
        "Could identify someone",
        "Text or a face. No export gets the video.",
    ),
)
_CANNOT_TELL = Choice("s", SKIP, "Cannot tell")

KINDS = {
    "patches": Scale(
        "Patches",
        "How much of the patch is hidden by content?",
        (
            Choice("d", "dirty", "Dirty", "Over half. Stool, bile, foam and bubbles all count."),
            Choice("p", "partial", "Partly", "A tenth to a half."),
            Choice("c", "clean", "Clean", "Under a tenth. Glare and dark lumen are not content."),
            *_NO_LABEL,
        ),
        tuple(Procedure),
    ),
    "frames": Scale(
        "Frames",
        "Which BBPS score fits this frame?",
        (
            *_BBPS,
            Choice("u", UNUSABLE, "Unusable", "Blur, glare or dark. Never stool."),
            *_NO_LABEL,
        ),
    ),
    "cecum": Scale(
        "Cecum",
        "Does this frame show the cecum?",
        (
            Choice("n", "not-cecum", "No"),
            Choice("y", "cecum", "Yes", "The appendiceal orifice or the ileocecal valve."),
            *_NO_LABEL,
        ),
    ),
}
BLINDED: dict[str, Scale] = {
    Procedure.COLONOSCOPY: Scale(
        "BBPS", "Which BBPS score fits this segment, after washing?", (*_BBPS, _CANNOT_TELL)
    ),
    Procedure.CAPSULE: Scale(
        "CC-Clear", "How much of the mucosa is visible in this clip?", (*_CC_CLEAR, _CANNOT_TELL)
    ),
}
