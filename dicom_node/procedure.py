"""What a header says about the procedure. When it is unclear, the picture has to decide."""

import re
import unicodedata
from enum import StrEnum

from pydicom import Dataset

from dicom_node.values import items, text


class ProcedureHint(StrEnum):
    COLONOSCOPY = "colonoscopy"
    CAPSULE = "capsule"
    UPPER_GI = "upper-gi"
    UNKNOWN = "unknown"


# Word stems, for lower-case text without accents.
_SCOPY = r"[\s-]?s[ck]op"
_COLONOSCOPY = rf"[ck]olo(?:no)?{_SCOPY}\w*"
_CAPSULE = r"(?:capsul|kapsel|pill ?cam|mirocam|capsocam|omom\b)\w*|\b(?:cce|vce|wce)\b"
_UPPER_GI = (
    rf"(?:gastro|duodeno|sophago){_SCOPY}|\b(?:egds?|ogd|oegd|ercp)\b"
    r"|\bupper (?:gi|gastro|endoscop|digestive)"
)
_MENTIONS = {
    ProcedureHint.COLONOSCOPY: re.compile(rf"{_COLONOSCOPY}|sigmoido{_SCOPY}"),
    ProcedureHint.CAPSULE: re.compile(_CAPSULE),
    ProcedureHint.UPPER_GI: re.compile(_UPPER_GI),
}
_CAPSULE_COLONOSCOPY = re.compile(
    rf"(?:{_CAPSULE})[\s-]*{_COLONOSCOPY}|{_COLONOSCOPY} (?:by|par|por|via) (?:{_CAPSULE})"
)
# "Colonoscopy after a positive capsule": what follows names another examination.
_OTHER_EXAMINATION = re.compile(
    r"\b(?:after|following|post|prior|previous|before|no|not|without|nach|apres|tras)\b[^,;+)]*"
)
_LOWER_ANATOMY = re.compile(r"[ck]olo|\blower\b|rect|ca?ecum|sigmoid|bowel|intestine|bidirection")
_UPPER_ANATOMY = re.compile(r"sophag|stomach|duoden|\bupper (?:gi|gastro)")


def hint_from_text(*descriptions: str) -> ProcedureHint | None:
    """None when no procedure is named; UNKNOWN when several are."""
    whole = _plain(descriptions)
    said = _CAPSULE_COLONOSCOPY.sub("capsule", _OTHER_EXAMINATION.sub("", whole))
    named = [hint for hint, pattern in _MENTIONS.items() if pattern.search(said)]
    if not named:
        return None
    if len(named) > 1 or (named == [ProcedureHint.UPPER_GI] and _LOWER_ANATOMY.search(whole)):
        return ProcedureHint.UNKNOWN
    return named[0]


def procedure_hint(dataset: Dataset) -> ProcedureHint:
    """The series speaks before the study, which may hold two procedures; anatomy comes last."""
    of_series = [
        text(dataset, keyword)
        for keyword in ("SeriesDescription", "ProtocolName", "ManufacturerModelName")
    ]
    of_study = [
        text(dataset, "StudyDescription"),
        text(dataset, "PerformedProcedureStepDescription"),
        *_meanings(dataset, "ProcedureCodeSequence"),
        *(
            text(request, "RequestedProcedureDescription")
            for request in [dataset, *items(dataset, "RequestAttributesSequence")]
        ),
    ]
    if hint := hint_from_text(*of_series) or hint_from_text(*of_study):
        return hint
    anatomy = _plain(
        (text(dataset, "BodyPartExamined"), *_meanings(dataset, "AnatomicRegionSequence"))
    )
    if _UPPER_ANATOMY.search(anatomy) and not _LOWER_ANATOMY.search(
        _plain((anatomy, *of_series, *of_study))
    ):
        return ProcedureHint.UPPER_GI
    return ProcedureHint.UNKNOWN


def _meanings(dataset: Dataset, keyword: str) -> list[str]:
    return [text(code, "CodeMeaning") for code in items(dataset, keyword)]


def _plain(descriptions: tuple[str, ...]) -> str:
    decomposed = unicodedata.normalize("NFKD", "; ".join(each[:256] for each in descriptions))
    return re.sub(r"[_^]", " ", decomposed.encode("ascii", "ignore").decode().lower())
