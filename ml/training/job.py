"""What a recipe is given, and what it hands back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch

from ml.bundles.bundle import Bundle
from ml.bundles.manifest import Network
from ml.datasets.frame import LabelledFrame
from ml.findings import Procedure


@dataclass(frozen=True)
class TrainingJob:
    frames: Sequence[LabelledFrame]  # the training and validation splits; never the test split
    out: Path  # the bundle's folder
    work: Path  # checkpoints and prepared pictures, for this job alone
    cache: Path  # what any job may reuse
    base: Bundle | None  # the bundle to start from
    device: torch.device
    steps: int | None  # None: the recipe's own
    batch_size: int | None
    seed: int
    capsule_network: str | None = None  # `paper` only; None is TransUNet
    freeze_encoder: bool = False  # `paper` only


@dataclass(frozen=True)
class Trained:
    networks: dict[Procedure, Network]  # exported into `Job.out`
    notes: dict[str, str] = field(default_factory=dict)  # model card sections, as Markdown
