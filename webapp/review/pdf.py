"""The one-page signed report."""

from pathlib import Path
from typing import Any

from django.utils import dateformat, timezone
from django.utils.text import capfirst

from clearlumen.drawing.colon import colon_svg
from clearlumen.drawing.typesetting import legible, typeset
from clearlumen.wording import (
    SCALES,
    clock,
    figures,
    gaps_in_words,
    named_segments,
    person,
    procedure_in_words,
    result_in_words,
    span,
)
from ml.findings import DISCLAIMER, Indication, automatic_scores
from webapp.review import wording
from webapp.review.pdf_pictures import pdf_pictures
from webapp.studies.models import Report, Study

LAYOUT = Path(__file__).with_name("report.typ")
DAY = "j M Y"
MOST_GAPS = 6  # more would shrink the page past reading


def render_pdf(report: Report, organisation: str) -> bytes:
    content = {
        "organisation": organisation,
        **_study(report.study, report.advice.indication),
        **_findings(report),
        **_signature(report),
        "pictures": [
            {
                "jpeg": list(each.jpeg),  # JSON has no bytes
                "place": each.place,
                "time": clock(each.time_s),
                "score": each.score,
            }
            for each in pdf_pictures(report)
        ],
    }
    return typeset(LAYOUT, content, "pdf")


def _study(study: Study, indication: Indication) -> dict[str, Any]:
    born = study.patient_birth_date
    facts = {
        "Patient ID": study.patient_id or "None",
        "Issuer": study.patient_id_issuer,
        "Born": dateformat.format(born, DAY) if born else "",
        "Sex": study.patient_sex,
        "Date": dateformat.format(study.study_date, DAY) if study.study_date else "",
        "Accession": study.accession_number,
        "Endoscopist": legible(person(study.endoscopist or study.physician)),
        "Unit": study.unit,
        "Indication": "" if indication is Indication.UNKNOWN else indication.label,
    }
    spellings = filter(None, map(person, study.patient_name.split("=")))
    return {
        "patient": legible(*spellings) or "Unnamed patient",
        "facts": [fact for fact in facts.items() if fact[1]],
    }


def _findings(report: Report) -> dict[str, Any]:
    findings, automatic = report.findings, report.result.findings
    corrections = wording.corrections_in_words(report.corrections)
    return {
        "procedure": procedure_in_words(findings),
        "scale": SCALES[findings.procedure],
        "verdict": findings.verdict.capitalize(),
        "borderline": findings.borderline,
        "reasons": findings.reasons,
        "gaps": gaps_in_words(findings.gaps, MOST_GAPS),
        "gaps_acknowledged": report.corrections.gaps_acknowledged,
        "advice": report.advice.text,
        "figures": figures(findings),
        "diagram": colon_svg(findings),
        "segments": [
            {
                "name": f"{name.capitalize()} colon",
                "score": each.score,
                "automatic": automatic_scores(automatic, findings)[name],
                "span": span(each),
                "rule": f"{each.rule} {wording.doubt(each)}".strip(),
            }
            for name, each in named_segments(findings).items()
        ],
        "automatic": capfirst(result_in_words(automatic)),
        "corrections": [(name, capfirst(words)) for name, words in corrections.items()],
    }


def _signature(report: Report) -> dict[str, Any]:
    bundle, uid = report.findings.bundle, report.study.uid
    return {
        "signer": legible(report.signed_by),
        "signed_at": dateformat.format(timezone.localtime(report.signed_at), f"{DAY}, H:i T"),
        "version": report.version,
        "amendment_reason": report.amendment_reason,
        "small_print": f"{DISCLAIMER} Model {bundle.name} {bundle.version}. Study {uid}.",
    }
