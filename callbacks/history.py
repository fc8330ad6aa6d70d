"""Curves for the logger and the report, and a progress bar over optimiser steps."""

import sys
import time
from collections import defaultdict
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer
from torch import Tensor
from tqdm import tqdm


class History(Callback):
    """Averages what the steps return and reads it off the device every `log_every_n_steps` only."""

    def __init__(self, show_progress: bool = True) -> None:
        self.curves: dict[str, list[tuple[int, float]]] = defaultdict(list)
        self.seconds = 0.0  # of training, over all attempts
        self._pending: dict[str, list[Tensor]] = defaultdict(list)
        self._show_progress, self._last_step, self._clock = show_progress, 0, 0.0

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._last_step, self._clock = trainer.global_step, time.perf_counter()
        shown = self._show_progress and trainer.is_global_zero
        self._bar = tqdm(
            desc="Training", total=trainer.max_steps, initial=trainer.global_step, unit="step",
            mininterval=0.5 if sys.stderr.isatty() else 15, disable=not shown,
        )  # fmt: skip

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, outputs: Any, *_: Any) -> None:
        # Lightning has divided the loss by the number of accumulated batches.
        self._collect("train", {**outputs, "loss": outputs["loss"] * trainer.accumulate_grad_batches})
        if (step := trainer.global_step) > self._last_step:
            self._last_step, now = step, time.perf_counter()
            self.seconds, self._clock = self.seconds + now - self._clock, now
            if step % trainer.log_every_n_steps == 0 or step in (1, trainer.max_steps):  # type: ignore[attr-defined]
                self._bar.set_postfix(loss=self._publish(trainer, "train")["train/loss"], refresh=False)
            self._bar.update()

    def on_validation_batch_end(self, trainer: Trainer, module: LightningModule, outputs: Any, *_: Any) -> None:  # type: ignore[override]
        self._collect("val", outputs)

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._publish(trainer, "val")

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._bar.close()

    def _collect(self, split: str, values: dict[str, Tensor]) -> None:
        for name, value in values.items():
            self._pending[f"{split}/{name}"].append(value.detach())

    def _publish(self, trainer: Trainer, split: str) -> dict[str, float]:
        names = [name for name in self._pending if name.startswith(split)]
        means = {name: torch.stack(self._pending.pop(name)).mean().item() for name in names}
        for name, mean in means.items():
            self.curves[name].append((trainer.global_step, mean))
        for logger in trainer.loggers:
            logger.log_metrics(means, trainer.global_step)
        return means

    def state_dict(self) -> dict[str, Any]:
        return {"curves": dict(self.curves), "seconds": self.seconds}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.curves, self.seconds = defaultdict(list, state["curves"]), state["seconds"]
