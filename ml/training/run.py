"""From labelled frames to a finished bundle, with its evaluation and model card."""

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from typing import Literal

import torch

from ml.bundles.bundle import MANIFEST, Bundle, load_bundle
from ml.bundles.manifest import CapsuleRules, ColonoscopyRules
from ml.bundles.seen import seen_by
from ml.datasets.frame import LabelledFrame
from ml.datasets.splits import assign_splits
from ml.errors import LabelError
from ml.evaluation.frames import evaluate_frames
from ml.evaluation.model_card import describe_data, write_model_card
from ml.evaluation.report import write_report
from ml.evaluation.results import Evaluation
from ml.findings import Procedure
from ml.runtime.model import Device, choose_device, load_model
from ml.training.amendment import check_no_bundle_in
from ml.training.anatomy_rules import fit_anatomy_rules
from ml.training.export import copy_network, write_manifest
from ml.training.job import Trained, TrainingJob


@dataclass(frozen=True)
class Request:
    out: Path
    work: Path
    name: str
    architecture: Literal["fast", "paper"]
    base: Bundle | None
    device: Device
    steps: int | None
    batch_size: int | None
    seed: int
    capsule_network: str | None
    freeze_encoder: bool
    notes: Mapping[str, str]  # more sections for the model card


def train_bundle(frames: Sequence[LabelledFrame], request: Request) -> Bundle:
    check_no_bundle_in(request.out)
    inherited = seen_by(request.base)
    frames = assign_splits(frames, request.seed)
    if not any(frame.split == "train" for frame in frames):
        raise LabelError("No frame is left for training.")
    seen = [frame for frame in frames if frame.split != "test"]
    work = request.work / _fingerprint(seen, request)
    job = TrainingJob(
        frames=seen,
        out=work / "bundle",
        work=work,
        cache=request.work,
        base=request.base,
        device=torch.device(choose_device(request.device)),
        steps=request.steps,
        batch_size=request.batch_size,
        seed=request.seed,
        capsule_network=request.capsule_network,
        freeze_encoder=request.freeze_encoder,
    )
    trained: Trained = import_module(f"ml.training.{request.architecture}.recipe").train(job)
    bundle = _assemble(job, trained, request, [*inherited, *(frame.study_key for frame in seen)])
    _describe(bundle, frames, {**_lineage(request), **trained.notes, **request.notes}, work)
    return _publish(bundle, request.out)


def _fingerprint(frames: Sequence[LabelledFrame], request: Request) -> str:
    """A checkpoint is taken up only by a run with the same labels, pictures and settings."""
    settings = {**vars(request), "base": request.base and request.base.identity.digest}
    for harmless in ("out", "work", "name", "device", "notes"):
        del settings[harmless]
    stamps = [path.stat().st_mtime_ns for f in frames for path in (f.path, f.mask) if path]
    text = json.dumps(
        [settings, stamps, [asdict(frame) for frame in frames]],
        default=lambda value: sorted(value) if isinstance(value, frozenset) else str(value),
    )
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _assemble(
    job: TrainingJob, trained: Trained, request: Request, seen: list[str | None]
) -> Bundle:
    networks, base = dict(trained.networks), request.base
    for procedure in set(base.manifest.networks) - set(networks) if base else ():
        assert base
        networks[procedure] = copy_network(base, procedure, job.out)
    rules = base.manifest.colonoscopy if base else ColonoscopyRules()

    version = datetime.now(UTC).strftime("%Y-%m-%d.%H%M")  # a day may see several bundles

    def write(rules: ColonoscopyRules) -> Bundle:
        return write_manifest(
            job.out,
            networks,
            seen,
            name=request.name,
            version=version,
            architecture=request.architecture,
            colonoscopy=rules,
            # A forest belongs to the masks that it was fitted on.
            capsule=base.manifest.capsule
            if base and Procedure.CAPSULE not in trained.networks
            else CapsuleRules(),
        )

    validation = [frame for frame in job.frames if frame.split == "validation"]
    return write(fit_anatomy_rules(validation, load_model(write(rules), request.device), rules))


def _lineage(request: Request) -> dict[str, str]:
    if not request.base:
        return {}
    base = request.base.identity
    return {
        "Starting point": f"Training went on from the bundle `{base.name}` {base.version} "
        f"(`{base.digest[:12]}`). That bundle's data and licences apply too, and a test frame "
        "here that it was trained on makes the figures too good."
    }


def _describe(
    bundle: Bundle, frames: Sequence[LabelledFrame], notes: Mapping[str, str], work: Path
) -> None:
    tested = [f for f in frames if f.split == "test" and f.procedure in bundle.manifest.networks]
    evaluation = Evaluation(
        bundle=bundle.identity,
        scope="The test split: patients, videos and sources that this training never saw.",
        sections=evaluate_frames(tested, load_model(bundle)) if tested else [],
    )
    write_report(evaluation, work.parent / "report")
    write_model_card(bundle.folder, evaluation, describe_data(frames), notes)


def _publish(bundle: Bundle, out: Path) -> Bundle:
    """The manifest goes last, so a folder that has one is whole."""
    shutil.copytree(bundle.folder, out, ignore=shutil.ignore_patterns(MANIFEST), dirs_exist_ok=True)
    shutil.copyfile(bundle.folder / MANIFEST, out / MANIFEST)
    return load_bundle(out)
