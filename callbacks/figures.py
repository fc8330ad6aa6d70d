"""Figures of the model as it trains."""

from collections.abc import Callable
from typing import Any

from lightning import Callback, LightningModule, Trainer

from scribal.evaluation.reconstruction import reconstruct
from scribal.methods.posm.masking import Masking
from scribal.methods.posm.windows import Windows
from scribal.reports.figure import Figure
from scribal.reports.pen_figures import reconstruction_figure


class PeriodicFigure(Callback):
    """Draws on rank 0 every `every` optimiser steps and hands the figure to `publish`. The run draws the last one."""

    def __init__(self, publish: Callable[[Figure, int], None], every: int) -> None:
        self.publish, self.every, self._last_step = publish, every, 0

    def draw(self, model: Any) -> Figure:
        raise NotImplementedError

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, *_: Any) -> None:
        step = trainer.global_step
        if trainer.is_global_zero and step % self.every == 0 and self._last_step < step < trainer.max_steps:
            self._last_step = step
            modes = {part: part.training for part in module.modules()}
            self.publish(self.draw(module.eval().model), step)
            for part, training in modes.items():
                part.training = training


class ReconstructionFigure(PeriodicFigure):
    """The same masked windows each time, as in POSM's Figure 10."""

    def __init__(self, windows: Windows, masking: Masking, publish: Callable[[Figure, int], None], every: int) -> None:
        super().__init__(publish, every)
        self.windows, self.masking = windows, masking

    def draw(self, model: Any) -> Figure:
        return reconstruction_figure(reconstruct(model, self.windows, self.masking, count=12))
