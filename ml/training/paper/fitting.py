"""Train one network on its task, and keep the weights with the lowest validation loss."""

import logging
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.utils.data import default_collate

from ml.errors import InputError
from ml.evaluation.statistics.points import auc
from ml.findings import Value
from ml.networks.paper.encoders import PaperNetwork
from ml.training.job import TrainingJob
from ml.training.loop import Batch, Schedule, fit, warm_then_cool
from ml.training.paper.task import Task

log = logging.getLogger(__name__)

NEW_LAYERS_RATE = 3e-3  # where no pretrained weights are in training to be spoilt
LARGEST_CPU_BATCH = 16  # the paper's 512 would need over 10 GB
FEWEST_VALIDATIONS = 2


class Measured(Value):
    """On the validation split."""

    step: int
    loss: float  # each class weighs the same
    auc: float


class Improvement(Value):
    before: Measured
    best: Measured | None = None  # None: there are no trained weights yet


@dataclass(frozen=True)
class FitOutcome:
    task: Task
    schedule: Schedule
    before: Measured
    best: Measured


def fit_task(network: PaperNetwork, task: Task, job: TrainingJob, is_trained: bool) -> FitOutcome:
    """A network that `is_trained` already is kept as it is unless training improves it."""
    frozen = network.encoders() if job.freeze_encoder else []
    for encoder in frozen:
        encoder.requires_grad_(False)
    settings, schedule = task.settings, _schedule(task, job)
    optimiser = torch.optim.Adam(
        [values for values in network.to(job.device).parameters() if values.requires_grad],
        NEW_LAYERS_RATE if frozen or not network.encoders() else settings.learning_rate,
        weight_decay=settings.weight_decay,
    )
    checkpoint = job.work / f"{task.name.replace(' ', '-')}.safetensors"
    keeper = _Keeper(network, checkpoint.with_suffix(".best"))
    epoch = ceil(len(task.training) / schedule.batch_size)
    validate_every = min(epoch, ceil(schedule.steps / FEWEST_VALIDATIONS))

    def loss_of(batch: Batch) -> Tensor:
        for encoder in frozen:
            encoder.eval()  # its batch statistics are frozen too
        return task.loss(_logits(network, task, batch), batch)

    def after_step(step: int) -> None:
        if step % validate_every == 0 or step == schedule.steps:
            keeper.offer(measure(network, task, step, schedule.batch_size))

    try:
        if keeper.progress is None:
            before = measure(network, task, 0, schedule.batch_size)
            keeper.keep(Improvement(before=before, best=before if is_trained else None))
        fit(network, optimiser, task.draw, loss_of, schedule, checkpoint, after_step)
    except torch.OutOfMemoryError:
        raise InputError(
            f"The GPU cannot hold a batch of {schedule.batch_size} for the {task.name} network. "
            "Lower --batch-size."
        ) from None
    network.zero_grad()
    network.cpu().load_state_dict(load_file(keeper.path))
    assert keeper.progress and keeper.progress.best
    before, best = keeper.progress.before, keeper.progress.best
    if best.loss >= before.loss:
        log.warning("Training did not lower the %s network's validation loss.", task.name)
    return FitOutcome(task, schedule, before, best)


def _schedule(task: Task, job: TrainingJob) -> Schedule:
    settings, cases = task.settings, len(task.training)
    largest = LARGEST_CPU_BATCH if job.device.type == "cpu" else cases
    batch_size = job.batch_size or min(settings.batch_size, largest)
    steps = job.steps or settings.epochs * ceil(cases / batch_size)
    if settings.cools:
        return Schedule(steps, batch_size, warm_then_cool, job.seed)
    return Schedule(steps, batch_size, seed=job.seed)


def _logits(network: PaperNetwork, task: Task, batch: Batch) -> Tensor:
    pictures = batch["pictures"].to(next(network.parameters()).device)
    return task.logits(network, pictures.permute(0, 3, 1, 2).float() / 255)


@torch.no_grad()
def measure(network: PaperNetwork, task: Task, step: int, batch_size: int) -> Measured:
    network.eval()
    losses: dict[Hashable, list[float]] = defaultdict(list)
    evidence = []
    for start in range(0, len(task.validation), batch_size):
        cases = task.validation[start : start + batch_size]
        batch = default_collate([task.arrays(case) for case in cases])
        logits = _logits(network, task, batch).cpu()
        for n, case in enumerate(cases):
            labels = {name: values[n : n + 1] for name, values in batch.items()}
            losses[case.label].append(task.loss(logits[n : n + 1], labels).item())
            evidence += task.evidence(case, logits[n])
    answers = np.array([answer for case in task.validation for answer in case.answers])
    loss = fmean(map(fmean, losses.values()))
    return Measured(step=step, loss=loss, auc=auc(answers, np.array(evidence)))


class _Keeper:
    """The best weights and their figures share a file, so a stopped run loses neither."""

    def __init__(self, network: PaperNetwork, path: Path) -> None:
        self._network, self.path = network, path
        self.progress: Improvement | None = None
        if path.exists():
            with safe_open(path, "pt") as saved:
                self.progress = Improvement.model_validate_json(saved.metadata()["progress"])

    def offer(self, measured: Measured) -> None:
        assert self.progress
        if self.progress.best is None or measured.loss < self.progress.best.loss:
            self.keep(Improvement(before=self.progress.before, best=measured))

    def keep(self, progress: Improvement) -> None:
        weights = self._network.state_dict() if progress.best else {}
        tensors = {name: values.cpu().contiguous() for name, values in weights.items()}
        unfinished = self.path.with_suffix(".best-part")
        save_file(tensors, unfinished, {"progress": progress.model_dump_json()})
        unfinished.replace(self.path)
        self.progress = progress
