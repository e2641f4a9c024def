"""Every quality figure, as typed values that pages, exports and the API share."""

from ml.findings import Value
from webapp.quality.figures import agreement, rates, scores, times
from webapp.quality.figures.agreement import AgreementFigures, agreement_figures
from webapp.quality.figures.rates import RateFigures, rate_figures
from webapp.quality.figures.scores import ScoreFigures, score_figures
from webapp.quality.figures.times import TimeFigures, Timing, time_figures
from webapp.quality.indicators import Indicator
from webapp.quality.selection import Selection
from webapp.quality.study_table import load_study_table
from webapp.quality.targets import Targets, current_targets


class Figures(Value):
    selection: Selection
    targets: Targets
    adequacy: RateFigures
    intubation: RateFigures
    repeats: RateFigures  # of the studies that have a recall
    scores: list[ScoreFigures]  # one for each procedure that occurs
    withdrawal: TimeFigures
    agreement: list[AgreementFigures]  # likewise
    delivery: TimeFigures
    signature: TimeFigures


def figures(selection: Selection) -> Figures:
    facts = [scores.FACTS, agreement.FACTS, *map(times.facts_of, Timing)]
    facts += map(rates.facts_of, (Indicator.PREPARATION, Indicator.INTUBATION))
    study_table = load_study_table(
        selection, {name: fact for each in facts for name, fact in each.items()}
    )
    repeats = Indicator.REPEATS
    recalled = load_study_table(selection, rates.facts_of(repeats), repeats.rules.among)
    targets, by = current_targets(), selection.by
    return Figures(
        selection=selection,
        targets=targets,
        adequacy=rate_figures(study_table, by, Indicator.PREPARATION, targets),
        intubation=rate_figures(study_table, by, Indicator.INTUBATION, targets),
        repeats=rate_figures(recalled, by, repeats, targets),
        scores=score_figures(study_table, by),
        withdrawal=time_figures(study_table, by, Timing.WITHDRAWAL),
        agreement=agreement_figures(study_table),
        delivery=time_figures(study_table, by, Timing.DELIVERY),
        signature=time_figures(study_table, by, Timing.SIGNATURE),
    )
