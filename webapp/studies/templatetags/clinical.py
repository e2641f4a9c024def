"""How names, times and shares read on a page."""

from collections.abc import Sequence
from itertools import accumulate

from django import template

from ml.findings import NOTICE
from webapp import wording
from webapp.studies.timeline import Box

register = template.Library()
register.filter("clock", wording.clock)


@register.simple_tag
def notice() -> str:
    return NOTICE


@register.filter
def person(dicom_name: str) -> str:
    """`Family^Given^Middle` becomes `Family, Given Middle`, in the first script that is given."""
    spelling = next((group for group in dicom_name.split("=") if group.strip("^ ")), "")
    family, *others = (part.strip() for part in spelling.split("^"))
    return ", ".join(filter(None, [family, " ".join(filter(None, others))]))


@register.filter
def percent(share: float) -> str:
    return f"{share:.0%}"


@register.filter
def stacked(shares: Sequence[float]) -> list[Box]:
    starts = accumulate(shares, initial=0.0)
    return [
        Box(round(100 * start, 2), round(100 * share, 2), percent(share), score)
        for score, (share, start) in enumerate(zip(shares, starts, strict=False))
    ]
