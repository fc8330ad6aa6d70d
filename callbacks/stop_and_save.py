"""Checkpoints that are always whole and always usable."""

import io
import signal
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.plugins.io import TorchCheckpointIO

from scribal.errors import ScribalError
from scribal.files import replacing

_STEPS_BETWEEN_VOTES = 10  # ranks must agree to stop, and asking them waits for the device


class AtomicCheckpointIO(TorchCheckpointIO):
    """Lightning's own writer overwrites in place when the temporary folder is on another disk."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        content = io.BytesIO()
        torch.save(checkpoint, content)
        with replacing(Path(path)) as draft:
            draft.write_bytes(content.getbuffer())


class StopAndSave(Callback):
    """Saves every `every` optimiser steps, at the end and on SIGTERM; stops a run that has diverged."""

    def __init__(self, path: Path, every: int) -> None:
        self.path, self.every = path, every
        self.resumed_from_step = self._last_step = 0
        self._asked_to_stop = False

    def on_load_checkpoint(self, trainer: Trainer, module: LightningModule, checkpoint: dict[str, Any]) -> None:
        self.resumed_from_step = self._last_step = checkpoint["global_step"]

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        # Replaces Lightning's handler, which exits with 0 and saves nothing; it restores the original afterwards.
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_asked_to_stop", True))

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, *_: Any) -> None:
        if (step := trainer.global_step) == self._last_step:
            return
        self._last_step = step
        voting = trainer.world_size == 1 or step % _STEPS_BETWEEN_VOTES == 0
        stopping = voting and trainer.strategy.reduce_boolean_decision(self._asked_to_stop, all=False)
        saving = stopping or step % self.every == 0 or step == trainer.max_steps
        if saving or step % trainer.log_every_n_steps == 0:  # type: ignore[attr-defined]
            self._require_finite(trainer, module)
        if saving:
            trainer.save_checkpoint(self.path)
        if stopping:
            trainer.print(f"Stopped and saved at step {step}. The same command resumes.")
            raise SystemExit(128 + signal.SIGTERM)

    def _require_finite(self, trainer: Trainer, module: LightningModule) -> None:
        sums = [tensor.sum() for tensor in module.state_dict().values() if tensor.is_floating_point()]
        if not trainer.strategy.reduce_boolean_decision(bool(torch.stack(sums).isfinite().all())):
            raise ScribalError(
                f"The loss or the weights were no longer finite by step {trainer.global_step}; any earlier checkpoint "
                "is kept. Lower optimizer.learning_rate or trainer.gradient_clip_val."
            )
