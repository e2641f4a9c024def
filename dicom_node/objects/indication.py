"""Why a colonoscopy was done, from a header's or a spreadsheet's words.

Screening and surveillance allow the longest wait for a repeat, so any more urgent reason outranks
them.
"""

import re

from pydicom import Dataset

from dicom_node.objects.procedure import plain_words
from dicom_node.objects.values import items, text
from ml.findings import Indication

_TEXTS = (
    "ReasonForTheRequestedProcedure",
    "ReasonForTheImagingServiceRequest",
    "ReasonForStudy",
    "ReasonForVisit",
    "AdmittingDiagnosesDescription",
    "RequestedProcedureDescription",
    "PerformedProcedureStepDescription",
    "StudyDescription",
)
_CODES = (
    "ReasonForRequestedProcedureCodeSequence",
    "ReasonForPerformedProcedureCodeSequence",
    "ReasonForVisitCodeSequence",
    "AdmittingDiagnosesCodeSequence",
    "RequestedProcedureCodeSequence",
    "ProcedureCodeSequence",
)
_TEST = (
    r"(?:\b(?:[qi]?fit|[gi]?fobt?|sdna)\b|stool (?:dna|test)|fa?ecal (?:immuno|test|abnormal)\w*"
    r"|occult|ha?emoccult|cologuard|stuhltest|test immunologique)"
)
_NEGATIVE = r"(?:neg(?:ativ\w*)?|normal|-ve)\b"
_DENIED = re.compile(
    rf"\b{_NEGATIVE} {_TEST}|{_TEST}(?: (?:blood|test|result|was|is))*[ :]*{_NEGATIVE}"
    r"|\b(?:no|not|non|without|denies|ohne|keine?|sans)[ -](?:\w+ )?"
    r"(?:\w*symptom\w*|bleeding|pain|ana?emia|screening|surveillance)"
)
# The first that fits.
_MENTIONS = {
    Indication.POSITIVE_TEST: rf"{_TEST}|\br19\.?5\b|\b(?:positive|abnormal) (?:\w+ ){{0,2}}"
    r"(?:test|screen|ct\b|ctc\b|imaging|capsule|colonograph|sigmoidoscop|stool)",
    Indication.SYMPTOMS: r"\bsymptom|bleed|\bblood|blutung|ha?ematochez|ha?emorrhag|rectorr"
    r"|mela?ena|ana?emi|iron defici|\bida\b|diarrh|constipat|bowel habit|weight loss"
    r"|\bpain|schmerz",
    # These name no reason of ours, yet rule out a routine one. A screening programme examines
    # those whose stool test was positive in some countries, and everybody in others.
    Indication.UNKNOWN: r"suspect|suspici|verdacht|\bmass\b|tumou?r|urgent|diagnostic|\bbcsp\b"
    r"|screening program|bowel (?:cancer )?screening",
    Indication.SURVEILLANCE: r"surveill|nachsorge|(?:history of|previous|post)[\w -]{0,20}"
    r"(?:polyp|adenoma)|(?:polyp|adenoma)\w* follow|\bz86\.?010",
    Indication.SCREENING: r"screening|vorsorge|depistage|cribado|\bz12\.?11\b",
}


def indication_in(*texts: str) -> Indication:
    said = _DENIED.sub(" ", plain_words(texts))
    named = (each for each, pattern in _MENTIONS.items() if re.search(pattern, said))
    return next(named, Indication.UNKNOWN)


def indication_of(dataset: Dataset) -> Indication:
    said = []
    for part in (dataset, *items(dataset, "RequestAttributesSequence")):
        said += [text(part, keyword) for keyword in _TEXTS]
        codes = (code for keyword in _CODES for code in items(part, keyword))
        said += [f"{text(code, 'CodeMeaning')} ({text(code, 'CodeValue')})" for code in codes]
    return indication_in(*said)
