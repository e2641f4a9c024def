"""The choice of a device. torch is real, and is told what card it has."""

from unittest.mock import Mock

import pytest
import torch

from ml.errors import DeviceError, InputError
from ml.runtime import gpu
from ml.runtime.model import choose_device


@pytest.fixture
def card(monkeypatch):
    card = Mock(**{"is_available.return_value": True, "get_device_capability.return_value": (7, 5)})
    card.get_arch_list.return_value = ["sm_75", "sm_90a", "sm_120", "compute_120"]
    card.ones.return_value = torch.ones(1, 1, 3, 3)
    for name in ("is_available", "get_device_capability", "get_arch_list"):
        monkeypatch.setattr(torch.cuda, name, getattr(card, name))
    monkeypatch.setattr(torch, "ones", card.ones)
    monkeypatch.setattr(gpu, "gpu_is_installed", lambda: True)
    return card


def test_a_card_that_computes_is_taken(card):
    assert [choose_device(each) for each in ("auto", "cuda", "cpu")] == ["cuda", "cuda", "cpu"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"get_device_capability.return_value": (6, 1)}, "capability 6.1, .* needs 7.5"),
        ({"is_available.return_value": False}, "a driver for CUDA"),
        ({"ones.side_effect": RuntimeError("CUDA error: no kernel image\nmore")}, r"image\)\.$"),
    ],
)
def test_auto_leaves_a_card_that_cannot_be_used_and_cuda_names_the_cause(
    card, fault, cause, caplog
):
    card.configure_mock(**fault)
    assert choose_device("auto") == "cpu"
    assert "The CPU is used" in caplog.text
    with pytest.raises(InputError, match=cause):
        choose_device("cuda")


@pytest.mark.parametrize(
    ("error", "is_the_gpus"),
    [
        (torch.AcceleratorError("CUDA error: an illegal memory access was encountered"), True),
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB"), True),
        (RuntimeError("cuDNN error: CUDNN_STATUS_EXECUTION_FAILED"), True),
        (RuntimeError("Error(s) in loading state_dict for Network:"), False),
    ],
)
def test_only_the_gpus_own_errors_condemn_it(error, is_the_gpus, monkeypatch):
    monkeypatch.setattr(gpu, "_failures", [])
    with pytest.raises(DeviceError if is_the_gpus else RuntimeError), gpu.noting_failure():
        raise error
    assert bool(gpu.gpu_failure()) == is_the_gpus
