"""What the model card says of a `paper` bundle's networks."""

from collections.abc import Mapping, Sequence

from ml.bundles.manifest import Network
from ml.evaluation.markdown import table
from ml.findings import Procedure
from ml.training.job import TrainingJob
from ml.training.paper.fitting import FitOutcome

_COLUMNS = (
    "network",
    "training cases",
    "steps x batch",
    "step kept",
    "validation cases",
    "loss",
    "AUC of",
)
_METHOD = (
    "Loss and AUC are those of the validation split, before training and at the step kept. That "
    "split chose the step, so they flatter; the test split did not."
)
_ENDOCLEAN = (
    "The colonoscopy content map is the BBPS network's class activation map, 7 x 7 cells. It is "
    "not a segmentation: do not take masks or visibility from it as measurements. No colonoscopy "
    "network names the site, so a gastroscopy is not recognised from its pictures."
)


def card_notes(
    job: TrainingJob,
    networks: Mapping[Procedure, Network],
    outcomes: Sequence[FitOutcome],
    remarks: Sequence[str],
) -> dict[str, str]:
    kinds = " and ".join(f"`{entry.kind}` for {procedure}" for procedure, entry in networks.items())
    frozen = " Pretrained encoders were frozen." if job.freeze_encoder else ""
    blocks = [f"Trained: {kinds}.{frozen}", table(_COLUMNS, map(_row, outcomes)), _METHOD]
    blocks += [
        f"**Training did not lower the {outcome.task.name} network's validation loss.**"
        for outcome in outcomes
        if outcome.best.loss >= outcome.before.loss
    ]
    if Procedure.COLONOSCOPY in {*networks, *(job.base.manifest.networks if job.base else ())}:
        blocks.append(_ENDOCLEAN)
    return {"The papers' networks": "\n\n".join([*blocks, *remarks])}


def _row(outcome: FitOutcome) -> list[str]:
    task, before, best = outcome.task, outcome.before, outcome.best
    cells = (
        task.name,
        len(task.training),
        f"{outcome.schedule.steps} x {outcome.schedule.batch_size}",
        best.step,
        len(task.validation),
        f"{before.loss:.3f} to {best.loss:.3f}",
        f"{task.sides[1]}: {before.auc:.2f} to {best.auc:.2f}",
    )
    return list(map(str, cells))
