"""The training loop that every recipe shares: progress, checkpoints and resuming."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset, default_collate
from tqdm import tqdm

Batch = dict[str, Tensor]
Draw = Callable[[np.random.Generator], Mapping[str, NDArray | float]]
CHECKPOINT_EVERY_S = 60
GPU_LOADERS = 12


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    rate: Callable[[float], float] = lambda progress: 1.0  # scales the optimiser's learning rates
    seed: int = 0


def warm_then_cool(progress: float) -> float:
    return min(1.0, 0.02 + progress / 0.04) * min(1.0, (1 - progress) / 0.7)


class _Batches(Dataset[Batch]):
    """A batch depends on its step alone, so a resumed run sees what an unbroken one would."""

    def __init__(self, draw: Draw, schedule: Schedule) -> None:
        self._draw, self._schedule = draw, schedule

    def __getitem__(self, index: int) -> Batch:
        random = np.random.default_rng([self._schedule.seed, index])
        return default_collate([self._draw(random) for _ in range(self._schedule.batch_size)])


def fit(
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    draw: Draw,
    loss_of: Callable[[Batch], Tensor],
    schedule: Schedule,
    checkpoint: Path,
    after_step: Callable[[int], None] = lambda step: None,
) -> None:
    """Train on the network's device. `draw` makes one example; a checkpoint is taken up."""
    device = next(network.parameters()).device
    rates = [group["lr"] for group in optimiser.param_groups]
    done = _resume(network, optimiser, checkpoint) if checkpoint.exists() else 0
    steps = range(done, schedule.steps)
    loaders = min(GPU_LOADERS, torch.get_num_threads()) if device.type == "cuda" else 0
    batches = DataLoader(_Batches(draw, schedule), None, sampler=steps, num_workers=loaders)
    saved_at, smoothed = time.monotonic(), None
    with tqdm(desc=checkpoint.stem, initial=done, total=schedule.steps, mininterval=2) as progress:
        for step, batch in zip(steps, batches, strict=True):
            torch.manual_seed(schedule.seed + step)
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * schedule.rate(step / schedule.steps)
            network.train()
            loss = loss_of({name: values.to(device) for name, values in batch.items()})
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 5.0, error_if_nonfinite=True)
            optimiser.step()
            after_step(step + 1)
            smoothed = loss.item() if smoothed is None else 0.95 * smoothed + 0.05 * loss.item()
            progress.set_postfix(loss=f"{smoothed:.3f}", refresh=False)
            progress.update()
            if time.monotonic() - saved_at > CHECKPOINT_EVERY_S or step + 1 == schedule.steps:
                _save(network, optimiser, step + 1, checkpoint)
                saved_at = time.monotonic()
    network.eval()


def _save(network: nn.Module, optimiser: torch.optim.Optimizer, done: int, path: Path) -> None:
    tensors = {f"network/{name}": values for name, values in network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": values for name, values in state.items()}
    tensors["done"] = torch.tensor(done)
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    save_file({name: values.cpu().contiguous() for name, values in tensors.items()}, unfinished)
    unfinished.replace(path)


def _resume(network: nn.Module, optimiser: torch.optim.Optimizer, path: Path) -> int:
    tensors = load_file(path)
    network.load_state_dict({name: tensors[f"network/{name}"] for name in network.state_dict()})
    state: dict[int, dict[str, Tensor]] = {}
    parameters = [each for group in optimiser.param_groups for each in group["params"]]
    for key, values in tensors.items():
        if key.startswith("optimiser/"):
            _, index, name = key.split("/")
            # Fused optimisers need each moment laid out in memory as its parameter is.
            like = parameters[int(index)]
            moment = torch.empty_like(like).copy_(values) if values.ndim else values
            state.setdefault(int(index), {})[name] = moment
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    return int(tensors["done"])
