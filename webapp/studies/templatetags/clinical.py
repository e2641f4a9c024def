"""How names, times and shares read on a page."""

from collections.abc import Sequence
from itertools import accumulate

from django import template

from clearlumen import wording
from ml.findings import NOTICE

register = template.Library()
register.filter("clock", wording.clock)
register.filter("person", wording.person)
register.filter("gap_in_words", wording.gap_in_words)


@register.simple_tag
def notice() -> str:
    return NOTICE


@register.filter
def percent(share: float) -> str:
    return f"{share:.0%}"


@register.filter
def stacked(shares: Sequence[float]) -> list[dict[str, object]]:
    """Each share's place on a bar, in percent."""
    starts = accumulate(shares, initial=0.0)
    return [
        {
            "start": round(100 * start, 2),
            "size": round(100 * share, 2),
            "label": percent(share),
            "score": score,
        }
        for score, (share, start) in enumerate(zip(shares, starts, strict=False))
    ]
