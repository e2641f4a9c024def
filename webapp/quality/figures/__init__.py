"""Every quality figure, as typed values that pages, exports and the API share."""

from ml.findings import Value
from webapp.quality.figures import adequacy, agreement, scores
from webapp.quality.figures.adequacy import AdequacyFigures, adequacy_figures
from webapp.quality.figures.agreement import AgreementFigures, agreement_figures
from webapp.quality.figures.scores import ScoreFigures, score_figures
from webapp.quality.figures.times import TimeFigures, Timing, facts_of, time_figures
from webapp.quality.selection import Selection
from webapp.quality.study_table import load_study_table
from webapp.quality.targets import Targets, current_targets


class Figures(Value):
    selection: Selection
    targets: Targets
    adequacy: AdequacyFigures
    scores: list[ScoreFigures]  # one for each procedure that occurs
    withdrawal: TimeFigures
    inspection: TimeFigures
    agreement: list[AgreementFigures]  # likewise
    delivery: TimeFigures
    signature: TimeFigures


def figures(selection: Selection) -> Figures:
    facts = [adequacy.FACTS, scores.FACTS, agreement.FACTS, *map(facts_of, Timing)]
    study_table = load_study_table(
        selection, {name: fact for each in facts for name, fact in each.items()}
    )
    targets, by = current_targets(), selection.by
    return Figures(
        selection=selection,
        targets=targets,
        adequacy=adequacy_figures(study_table, by, targets),
        scores=score_figures(study_table, by),
        withdrawal=time_figures(study_table, by, Timing.WITHDRAWAL),
        inspection=time_figures(study_table, by, Timing.INSPECTION),
        agreement=agreement_figures(study_table),
        delivery=time_figures(study_table, by, Timing.DELIVERY),
        signature=time_figures(study_table, by, Timing.SIGNATURE),
    )
