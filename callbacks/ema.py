"""The momentum branch's update."""

import math
from typing import Any

import torch
from lightning import Callback, Trainer


class EMA(Callback):
    """After each optimiser step, moves the second module of each of the module's `momentum_pairs()` towards the first.

    The momentum rises from `start` to 1 along a cosine. It follows from the step alone, so there is nothing to resume.
    """

    def __init__(self, start: float = 0.99) -> None:
        self.start, self._last_step = start, 0

    def momentum(self, step: int, steps: int) -> float:
        return 1 - (1 - self.start) * (1 + math.cos(math.pi * step / steps)) / 2

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self._last_step = trainer.global_step

    @torch.no_grad()
    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        if trainer.global_step == self._last_step:  # gradients are still accumulating
            return
        share = 1 - self.momentum(self._last_step, trainer.max_steps)
        self._last_step = trainer.global_step
        for online, average in module.momentum_pairs():
            torch._foreach_lerp_(list(average.parameters()), list(online.parameters()), share)
