"""Train the `fast` network: teacher masks, then the student, then calibration."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from ml.anatomy import Region, Site
from ml.datasets.frame import LabelledFrame
from ml.errors import BundleError, LabelError
from ml.findings import ADEQUATE_SCORE, Procedure
from ml.networks.catalogue import load_network
from ml.networks.fast import INPUT_SIZE, FastNetwork, GatedNetwork
from ml.training.examples import ExampleStore, hidden_share, site_of
from ml.training.export import export_network
from ml.training.fast.augment import augment
from ml.training.fast.calibration import calibrate, fit_gate
from ml.training.fast.encoder import Encoder
from ml.training.fast.quantisation import with_integer_graph
from ml.training.fast.sampler import Sampler
from ml.training.fast.student import GATE_WEIGHTS, WEIGHTS, Student
from ml.training.fast.teacher import teach
from ml.training.job import Trained, TrainingJob
from ml.training.loop import Schedule, fit, warm_then_cool

BATCH = 32
# Steps, and the backbone's learning rate.
FROM_IMAGENET, FROM_BUNDLE, ADDING_THE_GATE = (4500, 1.2e-3), (1000, 5e-5), (2400, 5e-4)
HEAD_RATE_FACTOR = 3
MOST_TAUGHT = 6000  # the encoder's features take half a megabyte a frame
FEWEST_TO_TEACH = 50
QUANTISATION_EXAMPLES = 640


def train(job: TrainingJob) -> Trained:
    training = [n for n, frame in enumerate(job.frames) if frame.split == "train"]
    validation = [n for n, frame in enumerate(job.frames) if frame.split == "validation"]
    learnt = learnable_outputs([job.frames[index] for index in training])
    torch.manual_seed(job.seed)
    student = _student(job, learnt).to(job.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    store = ExampleStore(job.work / "examples", job.frames)
    _teach_once(job, store, training)
    examples = ((index, store[index]) for index in training)
    shares = {index: hidden_share(each) for index, each in examples if each.content_weight}
    sampler = Sampler(store, training, shares)
    steps, rate = FROM_BUNDLE if student.former else ADDING_THE_GATE if job.base else FROM_IMAGENET

    def draw(random: np.random.Generator) -> dict[str, NDArray | float]:
        return augment(sampler.draw(random), INPUT_SIZE, random)

    fit(
        student,
        _optimiser(student, rate),
        draw,
        student.loss,
        Schedule(job.steps or steps, job.batch_size or BATCH, warm_then_cool, job.seed),
        job.work / "network.safetensors",
    )
    network = student.network
    if isinstance(network, GatedNetwork) and not student.former:
        fit_gate(network, draw, store, validation or training)
    calibrate(network, store, validation, learnt)
    kind = "fast-gated" if isinstance(network, GatedNetwork) else "fast"
    entry = export_network(network, kind, INPUT_SIZE, job.out, "fast")
    # A procedure that had no frames here keeps the network it had.
    trained = {frame.procedure for frame in job.frames}
    entries = {procedure: entry for procedure in Procedure if procedure in trained}
    # A capsule's score rests on thousands of frames, but one view's rounding can tip a segment.
    if Procedure.CAPSULE in entries:
        random = np.random.default_rng(job.seed)
        pictures = np.stack([draw(random)["pictures"] for _ in range(QUANTISATION_EXAMPLES)])
        entries[Procedure.CAPSULE] = with_integer_graph(entry, job.out, pictures)
    if entry not in entries.values():
        (job.out / entry.graph).unlink()
    return Trained(entries)


def learnable_outputs(frames: Sequence[LabelledFrame]) -> set[str]:
    """An output can be learnt only from frames on both sides of its question."""
    colon = [frame for frame in frames if frame.procedure is Procedure.COLONOSCOPY]
    answers: dict[str, set[bool | None]] = {
        "content": {False, any(map(_shows_content, frames))},
        "bbps": {max(f.bbps) < ADEQUATE_SCORE for f in colon if f.bbps},
        "usable": {f.usable for f in colon},
        "site": {site_of(f) is Site.UPPER_GI for f in colon if site_of(f)},
        "region": {f.regions == {Region.CECUM} for f in colon if f.regions},
        "capsule": {f.procedure is Procedure.CAPSULE for f in frames},
        "bowel": {f.bowel for f in frames},
        "enhanced": {f.enhanced for f in colon},
        "therapy": {f.therapy for f in colon},
    }
    return {name for name, given in answers.items() if {True, False} <= given}


def _shows_content(frame: LabelledFrame) -> bool:
    return bool(frame.mask or frame.obscured) or any(p.label == "dirty" for p in frame.patches)


def _student(job: TrainingJob, learnt: set[str]) -> Student:
    procedures = [p for p in Procedure if any(frame.procedure is p for frame in job.frames)]
    # The gate is learnt only with everything else. Without one, the shipped network serves.
    has_every_label = learnt >= {*WEIGHTS, *GATE_WEIGHTS}
    if job.base:
        network = load_network(job.base, procedures[0])
        if not isinstance(network, FastNetwork):
            raise BundleError("A `fast` network can start only from a `fast` bundle.")
        if isinstance(network, GatedNetwork):
            return Student(network, remembered={*WEIGHTS, *GATE_WEIGHTS} - learnt)
        if not has_every_label:
            return Student(network, remembered=set(WEIGHTS) - learnt)
        gated = GatedNetwork(pretrained=False)
        gated.load_state_dict(network.state_dict(), strict=False)
        return Student(gated, remembered=None, quick=True)
    needed = set(WEIGHTS) - {"capsule"} if Procedure.COLONOSCOPY in procedures else {"content"}
    if missing := sorted(needed - learnt):
        raise LabelError(
            f"The training frames lack labels of both kinds for: {', '.join(missing)}. "
            "Add some, or start from a bundle."
        )
    architecture = GatedNetwork if has_every_label else FastNetwork
    return Student(architecture(pretrained=True), remembered=None)


def _teach_once(job: TrainingJob, store: ExampleStore, training: list[int]) -> None:
    done = job.work / "taught"
    if done.exists() or sum(bool(job.frames[n].patches) for n in training) < FEWEST_TO_TEACH:
        return
    shuffled = np.random.default_rng(job.seed).permutation(training).tolist()
    chosen = sorted(shuffled, key=lambda index: not job.frames[index].patches)[:MOST_TAUGHT]
    teach(store, chosen, Encoder(job.cache / "features", job.device), job.work)
    done.touch()


def _optimiser(student: Student, rate: float) -> torch.optim.Optimizer:
    groups: dict[tuple[bool, bool], list[torch.Tensor]] = {}
    for name, parameter in student.named_parameters():
        if parameter.requires_grad:
            groups.setdefault(("backbone" in name, parameter.ndim > 1), []).append(parameter)
    return torch.optim.AdamW(
        [
            {
                "params": parameters,
                "lr": rate if pretrained else rate * HEAD_RATE_FACTOR,
                "weight_decay": 0.05 if decays else 0,
            }
            for (pretrained, decays), parameters in groups.items()
        ],
        fused=True,
    )
