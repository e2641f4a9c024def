"""The figures as flat tables. Rates are shares from 0 to 1."""

from collections.abc import Callable, Iterator

from django.utils import timezone

from ml.findings import Verdict
from ml.sheets import Cell, Table
from webapp.quality import wording
from webapp.quality.figures import Figures
from webapp.quality.figures.agreement import Agreement
from webapp.quality.figures.proportion import Proportion
from webapp.quality.figures.rates import RateFigures
from webapp.quality.figures.times import TimeFigures, Timing
from webapp.quality.selection import Group

Record = dict[str, Cell]
_NO_INTERVAL = (None, None)


def _group(group: Group) -> Record:
    return {"Compared by": group.dimension or "", "Name": group.label}


def _interval(name: str, interval: tuple[float, float] | None) -> Record:
    low, high = interval or _NO_INTERVAL
    return {f"{name}, 95% from": low, f"{name}, 95% to": high}


def _proportion(name: str, proportion: Proportion) -> Record:
    return {name: proportion.value, **_interval(name, proportion.interval)}


def _rate(found: RateFigures) -> Iterator[Record]:
    target = found.target
    for row in (found.overall, *found.groups, *found.months):
        yield {
            **_group(row),
            "n": row.rate.n,
            "Unsigned in n": row.unsigned,
            **_proportion("Rate", row.rate),
            "Awaiting review" if found.indicator.rules.awaits_review else "Undecided": row.open,
            "Lowest possible": row.lowest,
            "Highest possible": row.highest,
            "Target": target.share if target else None,
            "Guideline": target.guideline if target else "",
            "Standing": row.standing.value,
            "Studies": row.studies.n,
            "Unsigned": row.studies.unsigned,
            **{outcome.label: tally.n for outcome, tally in row.outcomes.items()},
        }


def _scores(figures: Figures) -> Iterator[Record]:
    for scale in figures.scores:
        for row in (scale.overall, *scale.groups):
            for each in row.parts:
                counts: list[Cell] = [*each.counts, *[None] * (10 - len(each.counts))]
                yield {
                    "Procedure": scale.procedure.value,
                    **_group(row),
                    "Part": each.part.label,
                    "n": each.n,
                    "Unsigned in n": each.unsigned,
                    "No score": each.unscored,
                    "Mean": each.mean,
                    **{f"Score {score}": count for score, count in enumerate(counts)},
                }


def _times(found: TimeFigures) -> Iterator[Record]:
    is_withdrawal = found.timing is Timing.WITHDRAWAL
    for row in (found.overall, *found.groups, *found.months):
        yield {
            **_group(row),
            "n": row.n,
            "Unsigned in n": row.unsigned,
            found.clock.untimed: row.untimed,
            "Mean (s)": row.mean_s,
            "Median (s)": row.median_s,
            "90th percentile (s)": row.ninetieth_s,
            **dict(zip(wording.bands(found.band_starts_s), row.bands, strict=True)),
            **({"By version 0.2 in n": row.whole_withdrawals} if is_withdrawal else {}),
        }


def _agreement(figures: Figures) -> Iterator[Record]:
    for scale in figures.agreement:
        for row in (scale.overall, *(row for rows in scale.groups.values() for row in rows)):
            yield {"Procedure": scale.procedure.value, **_group(row), **_agreement_of(row)}


def _agreement_of(row: Agreement) -> Record:
    record: Record = {
        "n": row.n,
        "Signed as inadequate": row.missed.n,
        "Of those, called adequate": row.missed.count,
        **_proportion("Missed share", row.missed),
        "Bias of the total": row.bias.mean if row.bias else None,
        **_interval("Limits of agreement", row.bias.limits if row.bias else None),
    }
    for each in row.all_parts:
        name = f"{each.part.label} kappa"
        record |= {f"{each.part.label} n": each.n, name: each.kappa.value}
        record |= _interval(name, each.kappa.interval)
    return record


def _confusion(figures: Figures) -> Iterator[Record]:
    for scale in figures.agreement:
        matrices: list[tuple[str, list[Cell], list[list[int]]]] = [
            ("Verdict", [verdict.value for verdict in Verdict], scale.overall.verdicts),
            *((e.part.label, [*range(e.part.size)], e.confusion) for e in scale.overall.all_parts),
        ]
        for part, names, matrix in matrices:
            for signed, row in zip(names, matrix, strict=True):
                for automatic, count in zip(names, row, strict=True):
                    cell = {"Signed": signed, "Automatic": automatic, "Studies": count}
                    yield {"Procedure": scale.procedure.value, "Part": part, **cell}


TABLES: dict[str, Callable[[Figures], Iterator[Record]]] = {
    "preparation": lambda figures: _rate(figures.adequacy),
    "intubation": lambda figures: _rate(figures.intubation),
    "repeats": lambda figures: _rate(figures.repeats),
    "scores": _scores,
    "withdrawal": lambda figures: _times(figures.withdrawal),
    "agreement": _agreement,
    "confusion": _confusion,
    "delivery": lambda figures: _times(figures.delivery),
    "signature": lambda figures: _times(figures.signature),
}


def table(name: str, figures: Figures) -> Table:
    records = list(TABLES[name](figures))
    columns = list(records[0]) if records else ["No studies"]
    return Table(name.capitalize(), columns, [list(record.values()) for record in records])


def with_selection(table: Table, description: str) -> Table:
    """In a last column: a line above the headings would trip the programs that read CSV."""
    rows = ([*row, description] for row in table.rows)
    return Table(table.title, [*table.columns, "Selection"], rows)


def workbook(figures: Figures) -> list[Table]:
    about: list[list[Cell]] = [
        ["Selection", figures.selection.description()],
        ["Exported", timezone.now()],
        *([name.replace("_", " ").capitalize(), value] for name, value in figures.targets),
    ]
    return [Table("About", ["Item", "Value"], about), *(table(name, figures) for name in TABLES)]
