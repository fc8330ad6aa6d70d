"""The momentum branch's update."""

import math
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer

from scribal.errors import ScribalError


class EMA(Callback):
    """An exponential moving average: after each optimiser step, the second module of each of the LightningModule's
    `momentum_pairs()` moves towards the first.

    The momentum rises from `start` to 1 along a cosine. It follows from the step alone, so there is nothing to resume.
    """

    def __init__(self, start: float = 0.99) -> None:
        self.start = start
        self._last_step, self._steps = 0, math.inf

    def momentum(self, step: int, steps: float) -> float:
        return 1 - (1 - self.start) * (1 + math.cos(math.pi * step / steps)) / 2

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        if not hasattr(module, "momentum_pairs"):
            raise ScribalError(f"{type(module).__name__} has no momentum_pairs() for EMA to average. Remove EMA.")
        self._last_step = trainer.global_step
        steps = trainer.estimated_stepping_batches
        self._steps = steps if steps > 0 else math.inf

    @torch.no_grad()
    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        if trainer.global_step == self._last_step:  # gradients are still accumulating
            return
        share = 1 - self.momentum(self._last_step, self._steps)
        self._last_step = trainer.global_step
        for online, average in module.momentum_pairs():
            torch._foreach_lerp_(list(average.parameters()), list(online.parameters()), share)
