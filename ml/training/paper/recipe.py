"""The `paper` recipe: EndoClean for colonoscopy, and TransUNet or a baseline for capsule."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import torch

from ml.bundles.bundle import Bundle
from ml.errors import BundleError, LabelError
from ml.findings import Procedure
from ml.networks.catalogue import KINDS, load_network
from ml.networks.paper import endoclean, transunet
from ml.networks.paper.encoders import PaperNetwork
from ml.training.examples import ExampleStore
from ml.training.export import export_network
from ml.training.job import Trained, TrainingJob
from ml.training.paper import capsule, colonoscopy
from ml.training.paper.fitting import fit_task
from ml.training.paper.notes import card_notes
from ml.training.paper.task import Task

log = logging.getLogger(__name__)

HAS_LABELS = {Procedure.COLONOSCOPY: colonoscopy.has_labels, Procedure.CAPSULE: capsule.has_labels}


@dataclass(frozen=True)
class Plan:
    procedure: Procedure
    kind: str
    side: int
    base: Bundle | None  # if it has a network of this kind
    tasks: dict[str, Task]  # by the submodule that each trains; "" is the whole network


def train(job: TrainingJob) -> Trained:
    if job.base and job.base.manifest.architecture != "paper":
        raise BundleError(
            f"The bundle {job.base.manifest.name} is `{job.base.manifest.architecture}`, "
            "so `paper` networks cannot start from it."
        )
    remarks: list[str] = []
    # Missing labels for any part are found before hours go into another.
    plans = [_plan(job, procedure, remarks) for procedure in _labelled_procedures(job)]
    if not any(plan.tasks for plan in plans):
        raise LabelError(" ".join(["These labels train no `paper` network.", *remarks]))
    for remark in remarks:
        log.warning(remark)
    networks, outcomes = {}, []
    for plan in (plan for plan in plans if plan.tasks):
        torch.manual_seed(job.seed)
        procedure, base = plan.procedure, plan.base
        network = load_network(base, procedure) if base else KINDS[plan.kind](True)
        for part, task in plan.tasks.items():
            task_network = cast(PaperNetwork, network.get_submodule(part))
            outcomes.append(fit_task(task_network, task, job, is_trained=bool(base)))
        networks[procedure] = export_network(network, plan.kind, plan.side, job.out, procedure)
    return Trained(networks, card_notes(job, networks, outcomes, remarks))


def _labelled_procedures(job: TrainingJob) -> Sequence[Procedure]:
    present = {frame.procedure for frame in job.frames}
    if job.capsule_network and Procedure.CAPSULE not in present:
        raise LabelError(f"The {job.capsule_network} network needs capsule frames; none is given.")
    return [procedure for procedure in Procedure if procedure in present]


def _plan(job: TrainingJob, procedure: Procedure, remarks: list[str]) -> Plan:
    frames = [f for f in job.frames if f.procedure is procedure and HAS_LABELS[procedure](f)]
    store = ExampleStore(job.work / f"{procedure}-examples", frames)
    former = job.base.manifest.networks.get(procedure) if job.base else None
    tasks: dict[str, Task]
    if procedure is Procedure.COLONOSCOPY:
        kind, side = "endoclean", endoclean.INPUT_SIZE
        tasks = {part: task(store) for part, task in colonoscopy.LESSONS.items()}
    else:
        kind = job.capsule_network or (former.kind if former else "transunet")
        side = transunet.INPUT_SIZE
        task = capsule.Segmentation if kind == "transunet" else capsule.PatchClassification
        tasks = {"": task(store)}
    base = job.base if former and former.kind == kind else None
    if job.base and not base:
        remarks.append(f"The starting bundle has no {kind} network, so that one starts afresh.")
    for part, each in list(tasks.items()):
        if lack := each.lack():
            if not base:
                raise LabelError(f"The {each.name} network cannot be trained: {lack}.")
            remarks.append(f"The {each.name} network stays as it was: {lack}.")
            del tasks[part]
    return Plan(procedure, kind, side, base, tasks)
