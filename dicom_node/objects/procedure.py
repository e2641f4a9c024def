"""What a header says about the procedure. When it is unclear, the picture has to decide."""

import re
import unicodedata
from collections.abc import Iterable
from enum import StrEnum

from pydicom import Dataset

from dicom_node.objects.values import items, text


class ProcedureHint(StrEnum):
    COLONOSCOPY = "colonoscopy"
    CAPSULE = "capsule"
    UPPER_GI = "upper-gi"
    UNKNOWN = "unknown"


# Word stems, for lower-case text without accents.
_SCOPY = r"[\s-]?s[ck]op"
_COLONOSCOPY = rf"[ck]olo(?:no)?{_SCOPY}\w*"
_CAPSULE = r"(?:capsul|kapsel|pill ?cam|mirocam|capsocam|omom\b)\w*|\b(?:cce|sbce|vce|wce)\b"
_SIGMOIDOSCOPY = rf"sigmoide?o{_SCOPY}|\bflexi?(?:ble)?[\s-]*sig\b"
_UPPER_GI = (
    rf"(?:gastro|duodeno|sophago){_SCOPY}|\b(?:egds?|ogd|oegd|ercp)\b"
    r"|\bupper (?:gi|gastro|endoscop|digestive)"
)
_MENTIONS = {
    ProcedureHint.COLONOSCOPY: re.compile(rf"{_COLONOSCOPY}|{_SIGMOIDOSCOPY}"),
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
_COLON = re.compile(
    rf"{_COLONOSCOPY}|\b[ck]ol[oi]n|\bre[ck]t|ca?ecum|sigmoid|\blower\b|\bcce\b|crohn"
    r"|large (?:bowel|intestin)|dickdarm|pan-?(?:enter|intestin)"
)
_OTHER_CAPSULES = {
    "a small-bowel capsule": r"small[\s-]*(?:bowel|intestin)|dunndarm|grele|delgado|tenue"
    r"|\bsb(?:ce|\d)?\b",
    "an esophageal or gastric capsule": r"sophag|\beso\d?\b|\bugi\b|\bupper\b|gastric|stomach",
}
_OTHER_PROCEDURES = {
    "an ultrasound examination": r"ultras(?:ound|chall|ono)|sonogra|echo-?endos|\beb?us\b",
    "a bronchoscopy": rf"(?:bron[ck]h?o|tracheo){_SCOPY}",
    "an endoscopy of the urinary tract": rf"(?:[cz][yi]sto|ureth?e?ro|nephro|\breno){_SCOPY}",
    "a laparoscopy": rf"laparo{_SCOPY}",
    "an endoscopy of the chest": rf"(?:thora[ck]o|mediastino|pleuro){_SCOPY}",
    "an arthroscopy": rf"arth?ro{_SCOPY}",
    "a gynecological endoscopy": rf"(?:h[yi]stero|[ck]olpo|vagino){_SCOPY}",
    "an endoscopy of the ear, nose or throat": rf"(?:lar[yi]ngo|pharyngo|rh?ino|naso|\boto){_SCOPY}"
    r"|nas(?:al |o-?)?endos[ck]op",
    "an endoscopy of the bile or pancreatic ducts": rf"(?:cholangio|pan[ck]reato){_SCOPY}",
}
_OTHER_ANATOMY = re.compile(
    r"bronch|trachea|\blung|larynx|\bnose|bladder|ureter|urethra|kidney|uterus|cervix|knee|shoulder"
)
# Defined terms of PS3.3 C.7.3.1.1.1. Video from an endoscope is filed as ES, XC or OT.
_OTHER_MODALITIES = {
    *("BDUS", "CR", "CT", "DMS", "DX", "GM", "IO", "IVOCT", "IVUS", "MG", "MR", "NM", "OCT"),
    *("OP", "OPT", "PA", "PT", "PX", "RF", "RG", "RTIMAGE", "SM", "TG", "US", "XA"),
}


def hint_from_text(*descriptions: str) -> ProcedureHint | None:
    """None when no procedure is named; UNKNOWN when several are."""
    whole = plain_words(descriptions)
    said = _CAPSULE_COLONOSCOPY.sub("capsule", _of_this_examination(whole))
    named = [hint for hint, pattern in _MENTIONS.items() if pattern.search(said)]
    if not named:
        return None
    if len(named) > 1 or (named == [ProcedureHint.UPPER_GI] and _LOWER_ANATOMY.search(whole)):
        return ProcedureHint.UNKNOWN
    return named[0]


def procedure_hint(dataset: Dataset) -> ProcedureHint:
    """The series speaks before the study, which may hold two procedures; anatomy comes last."""
    of_series, of_study = _descriptions(dataset)
    if hint := hint_from_text(*of_series) or hint_from_text(*of_study):
        return hint
    anatomy = _anatomy(dataset)
    if _UPPER_ANATOMY.search(anatomy) and not _LOWER_ANATOMY.search(
        plain_words((anatomy, *of_series, *of_study))
    ):
        return ProcedureHint.UPPER_GI
    return ProcedureHint.UNKNOWN


def is_sigmoidoscopy(dataset: Dataset) -> bool:
    """Not where a colonoscopy is named beside it: that would excuse two thirds of the colon."""
    for descriptions in _descriptions(dataset):
        said = _of_this_examination(plain_words(descriptions))
        if _MENTIONS[ProcedureHint.COLONOSCOPY].search(said):
            return not re.search(f"{_COLONOSCOPY}|{_CAPSULE}", said)
    return False


def other_modality(dataset: Dataset) -> str | None:
    """The modality, if it is one that shows no endoscope's picture."""
    modality = text(dataset, "Modality").upper()
    return modality if modality in _OTHER_MODALITIES else None


def other_examination(dataset: Dataset) -> str | None:
    """What this is, such as "a bronchoscopy", if nothing in the header says it may be a colon."""
    of_series, of_study = _descriptions(dataset)
    whole = plain_words((*of_series, *of_study))
    said = _of_this_examination(whole)
    if _MENTIONS[ProcedureHint.CAPSULE].search(said):
        return None if _COLON.search(said) else _first_named(_OTHER_CAPSULES, said)
    if _COLON.search(whole) or hint_from_text(*of_series, *of_study):
        return None
    anatomy = _anatomy(dataset)
    is_elsewhere = _OTHER_ANATOMY.search(anatomy) and not _LOWER_ANATOMY.search(anatomy)
    return _first_named(_OTHER_PROCEDURES, said) or (
        "an examination of another organ" if is_elsewhere else None
    )


def _first_named(patterns: dict[str, str], said: str) -> str | None:
    return next((name for name, pattern in patterns.items() if re.search(pattern, said)), None)


def _descriptions(dataset: Dataset) -> tuple[list[str], list[str]]:
    """Of the series, and of the study."""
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
    return of_series, of_study


def _anatomy(dataset: Dataset) -> str:
    return plain_words(
        (text(dataset, "BodyPartExamined"), *_meanings(dataset, "AnatomicRegionSequence"))
    )


def _of_this_examination(plain: str) -> str:
    return _OTHER_EXAMINATION.sub("", plain)


def _meanings(dataset: Dataset, keyword: str) -> list[str]:
    return [text(code, "CodeMeaning") for code in items(dataset, keyword)]


def plain_words(descriptions: Iterable[str]) -> str:
    decomposed = unicodedata.normalize("NFKD", "; ".join(each[:256] for each in descriptions))
    return re.sub(r"[_^]", " ", decomposed.encode("ascii", "ignore").decode().lower())
