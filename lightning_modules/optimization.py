"""AdamW, or Muon beside it, with a linear warm-up and a cosine decay."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from lightning_modules.muon import MuonAdamW

_ENDLESS_WARMUP = 100  # steps, where a run has no length to take a share of
_FUSED_DEVICES = ("cpu", "cuda")


def build_optimizer(
    module: nn.Module, learning_rate: float, weight_decay: float, uses_muon: Callable[[str], bool], precision: str
) -> torch.optim.AdamW:
    """Only weight matrices decay. `uses_muon` picks, by name, those of them that Muon trains."""
    groups: dict[tuple[bool, bool], list[Tensor]] = {}
    for name, parameter in module.named_parameters():
        if parameter.requires_grad:
            matrix = parameter.ndim > 1 and "bias" not in name
            groups.setdefault((matrix, matrix and uses_muon(name)), []).append(parameter)
    options = [
        {"params": parameters, "weight_decay": weight_decay if matrix else 0.0, "orthogonal": orthogonal}
        for (matrix, orthogonal), parameters in groups.items()
    ]
    # A fused optimiser is trusted to undo float16's loss scaling and to skip overflows itself, which Muon does not.
    fused = precision != "16-mixed" and next(module.parameters()).device.type in _FUSED_DEVICES
    if (True, True) not in groups:
        return torch.optim.AdamW(options, learning_rate, fused=fused)
    optimizer = MuonAdamW(options, learning_rate, fused=fused)
    optimizer.bfloat16 = precision == "bf16-mixed"
    return optimizer


def rate_share(step: int, steps: float, warmup: float) -> float:
    """Of the peak learning rate. `warmup` is a share of the `steps`; an endless run has -1 or infinity of those."""
    if not 0 < steps < math.inf:
        return min(1, (step + 1) / _ENDLESS_WARMUP)
    rise = min(1, (step + 1) / max(1, warmup * steps))
    return rise * (1 + math.cos(math.pi * step / steps)) / 2
