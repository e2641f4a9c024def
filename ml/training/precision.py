"""Compute in bfloat16 where the processor has it."""

import torch


def mixed_precision(device: torch.device, allowed: bool = True) -> torch.autocast:
    native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=allowed and native)
