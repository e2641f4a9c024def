"""How soon an inadequate colonoscopy is repeated, and the sentence that says so."""

from collections import defaultdict
from datetime import date

from django.utils import dateformat

from ml.findings import Findings, Indication
from webapp.recalls.models import Interval
from webapp.studies.advice import Advice, needs_repeat

_TASK_FORCE = "US Multi-Society Task Force 2025"
_OURS = "Clearlumen's default"  # the guideline names no number for these
_DEFAULTS = {
    Indication.POSITIVE_TEST: (3, _TASK_FORCE),
    Indication.SYMPTOMS: (3, _OURS),
    Indication.SCREENING: (12, _TASK_FORCE),
    Indication.SURVEILLANCE: (12, _TASK_FORCE),
    Indication.OTHER: (3, _OURS),
}
_IN_A_SENTENCE = {
    Indication.POSITIVE_TEST: "a positive stool or other test",
    Indication.OTHER: "another indication",
}

Intervals = dict[Indication, Interval]


def current_intervals() -> Intervals:
    saved = Interval.objects.in_bulk()
    return {
        each: saved.get(each) or Interval(indication=each.value, length=months, source=source)
        for each, (months, source) in _DEFAULTS.items()
    }


def due_dates(intervals: Intervals, performed_on: date) -> dict[Indication, date]:
    due_on = {each: interval.after(performed_on) for each, interval in intervals.items()}
    return due_on | {Indication.UNKNOWN: min(due_on.values())}


def advise(findings: Findings, indication: Indication, performed_on: date) -> Advice:
    """By today's intervals. A signed report keeps its own: see `Report.advice`."""
    if not needs_repeat(findings):
        return Advice(indication=indication)
    intervals = current_intervals()
    due_on = due_dates(intervals, performed_on)
    day = dateformat.format(due_on[indication], "j M Y")
    if indication is Indication.UNKNOWN:
        soonest_first = {
            each: intervals[each] for each in sorted(intervals, key=due_on.__getitem__)
        }
        text = f"{_in_words(soonest_first)} The indication is unknown, so it is due by {day}."
    else:
        text = f"{_in_words({indication: intervals[indication]})} It is due by {day}."
    return Advice(indication=indication, text=text, due_on=due_on)


def _in_words(intervals: Intervals) -> str:
    alike = defaultdict(list)
    for indication, interval in intervals.items():
        alike[str(interval)].append(_IN_A_SENTENCE.get(indication, indication.value))
    spans = "; ".join(f"within {span} for {_either(names)}" for span, names in alike.items())
    sources = "; ".join(dict.fromkeys(each.source for each in intervals.values()))
    return f"Repeat the colonoscopy {spans} ({sources})."


def _either(names: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
