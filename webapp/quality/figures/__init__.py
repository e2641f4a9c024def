"""Every quality figure, as typed values that pages, exports and the API share."""

from ml.findings import Value
from webapp.quality.figures.adequacy import AdequacyFigures, adequacy_figures
from webapp.quality.figures.agreement import AgreementFigures, agreement_figures
from webapp.quality.figures.scores import ScoreFigures, score_figures
from webapp.quality.figures.times import TimeFigures, Timing, time_figures
from webapp.quality.selection import Selection
from webapp.quality.targets import Targets, current_targets


class Figures(Value):
    selection: Selection
    targets: Targets
    adequacy: AdequacyFigures
    scores: list[ScoreFigures]  # one for each procedure that occurs
    withdrawal: TimeFigures
    agreement: list[AgreementFigures]  # likewise
    delivery: TimeFigures
    signature: TimeFigures


def figures(selection: Selection) -> Figures:
    targets = current_targets()
    return Figures(
        selection=selection,
        targets=targets,
        adequacy=adequacy_figures(selection, targets),
        scores=score_figures(selection),
        withdrawal=time_figures(selection, Timing.WITHDRAWAL),
        agreement=agreement_figures(selection),
        delivery=time_figures(selection, Timing.DELIVERY),
        signature=time_figures(selection, Timing.SIGNATURE),
    )
