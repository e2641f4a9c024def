"""The one-page report. Typst gets every text as data, so none of it can act as markup."""

import json
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

import typst
from anyascii import anyascii
from django.template.loader import render_to_string
from django.utils import dateformat, timezone
from django.utils.text import capfirst

from clearlumen.wording import clock, gap_in_words, named_segments, person, span
from ml.findings import DISCLAIMER, Gap, automatic_scores
from webapp.review import wording
from webapp.storage import open_object
from webapp.studies.models import Report, Study

LAYOUT = Path(__file__).with_name("report.typ")
DAY = "j M Y"
MOST_GAPS = 6  # more would shrink the page past reading


def render_pdf(report: Report, organisation: str) -> bytes:
    content = {
        "organisation": organisation,
        **_study(report.study),
        **_findings(report),
        **_signature(report),
    }
    return typst.compile(
        LAYOUT.read_bytes(), font_paths=_fonts(), sys_inputs={"report": json.dumps(content)}
    )


@cache
def _fonts() -> typst.Fonts:
    return typst.Fonts()  # the system's and Typst's own, searched for once


def _legible(*spellings: str) -> str:
    """The server may have no font for a name's script."""
    name = " · ".join(spellings)
    if not name or any(map(_is_latin, spellings)):
        return name
    return f"{name} (machine transliteration: {anyascii(spellings[0])})"


def _is_latin(text: str) -> bool:
    return all("LATIN" in unicodedata.name(each, "") for each in text if each.isalpha())


def _study(study: Study) -> dict[str, Any]:
    born = study.patient_birth_date
    facts = {
        "Patient ID": study.patient_id or "None",
        "Issuer": study.patient_id_issuer,
        "Born": dateformat.format(born, DAY) if born else "",
        "Sex": study.patient_sex,
        "Date": dateformat.format(study.study_date, DAY) if study.study_date else "",
        "Accession": study.accession_number,
        "Endoscopist": _legible(person(study.endoscopist or study.physician)),
        "Unit": study.unit,
    }
    spellings = filter(None, map(person, study.patient_name.split("=")))
    return {
        "patient": _legible(*spellings) or "Unnamed patient",
        "facts": [fact for fact in facts.items() if fact[1]],
    }


def _findings(report: Report) -> dict[str, Any]:
    findings, automatic = report.findings, report.result.findings
    corrections = wording.corrections_in_words(report.corrections)
    return {
        "procedure": wording.procedure_in_words(findings),
        "scale": wording.SCALES[findings.procedure],
        "verdict": findings.verdict.capitalize(),
        "borderline": findings.borderline,
        "reasons": findings.reasons,
        "gaps": _gaps(findings.gaps),
        "gaps_acknowledged": report.corrections.gaps_acknowledged,
        "advice": wording.advice(findings),
        "figures": wording.figures(findings),
        "diagram": render_to_string("review/colon.html", {"findings": findings}),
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
        "automatic": capfirst(wording.result_in_words(automatic)),
        "corrections": [(name, capfirst(words)) for name, words in corrections.items()],
        "pictures": [
            {"jpeg": _numbers(each.picture.name), "time": clock(each.time_s), "score": each.score}
            for each in report.result.key_pictures.all()
        ],
    }


def _gaps(gaps: list[Gap]) -> list[str]:
    others = len(gaps) - MOST_GAPS
    rest = [f"The structured report lists {others} more."] if others > 0 else []
    return [*map(gap_in_words, gaps[:MOST_GAPS]), *rest]


def _numbers(name: str | None) -> list[int]:
    """JSON has no bytes."""
    with open_object(name) as file:
        return list(file.read())


def _signature(report: Report) -> dict[str, Any]:
    bundle, uid = report.findings.bundle, report.study.uid
    return {
        "signer": _legible(report.signed_by),
        "signed_at": dateformat.format(timezone.localtime(report.signed_at), f"{DAY}, H:i T"),
        "version": report.version,
        "amendment_reason": report.amendment_reason,
        "small_print": f"{DISCLAIMER} Model {bundle.name} {bundle.version}. Study {uid}.",
    }
