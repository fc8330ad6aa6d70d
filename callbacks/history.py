"""Curves for the report, and a progress bar over optimiser steps."""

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
        self._shown: dict[str, float] = {}
        self._show_progress, self._last_step, self._clock = show_progress, 0, 0.0

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._first_step = self._last_step = trainer.global_step
        self._clock = time.perf_counter()
        self._bar = tqdm(
            desc="Training",
            total=trainer.estimated_stepping_batches,
            initial=trainer.global_step,
            unit="step",
            miniters=1,
            mininterval=0.5 if sys.stderr.isatty() else 60,
            disable=not (self._show_progress and trainer.is_global_zero),
        )

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, outputs: Any, *_: Any) -> None:
        # Lightning has divided the loss by the number of accumulated batches.
        values = {**outputs, "loss": outputs["loss"] * trainer.accumulate_grad_batches}
        for name, value in values.items():
            self._pending[f"train/{name}"].append(value.detach())
        step = trainer.global_step
        if step == self._last_step:
            return
        if self._last_step == self._first_step:
            self._bar.unpause()  # the first step may compile kernels, which must not count in the estimate
        now = time.perf_counter()
        self.seconds += now - self._clock
        self._last_step, self._clock = step, now
        if step == 1 or step % trainer.log_every_n_steps == 0:  # type: ignore[attr-defined]
            self._record_training(step)
        self._bar.update()

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        if not trainer.sanity_checking:
            logged = trainer.callback_metrics
            self._record(trainer.global_step, {name: logged[name].item() for name in logged if name.startswith("val/")})

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._record_training(trainer.global_step)
        self._bar.close()

    def on_exception(self, trainer: Trainer, module: LightningModule, exception: BaseException) -> None:
        if hasattr(self, "_bar"):  # or it would be drawn again below the error
            self._bar.close()

    def _record_training(self, step: int) -> None:
        self._record(step, {name: torch.stack(values).mean().item() for name, values in self._pending.items()})
        self._pending.clear()

    def _record(self, step: int, values: dict[str, float]) -> None:
        for name, value in values.items():
            self.curves[name].append((step, value))
        self._shown |= {name: values[name] for name in ("train/loss", "val/top1") if name in values}
        self._bar.set_postfix(self._shown, refresh=False)

    def state_dict(self) -> dict[str, Any]:
        return {"curves": dict(self.curves), "seconds": self.seconds}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.curves, self.seconds = defaultdict(list, state["curves"]), state["seconds"]
