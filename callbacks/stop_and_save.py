"""Checkpoints that are always whole and always usable."""

import io
import pickle
import signal
from collections.abc import Callable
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

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        try:
            return torch.load(path, "cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
            raise ScribalError(f"{path} is not a whole checkpoint. Restore it, or remove it to start again.") from error


class StopAndSave(Callback):
    """Saves every `every` optimiser steps, at the end and on SIGTERM, once `check` has passed."""

    def __init__(self, path: Path, every: int, check: Callable[[Trainer, LightningModule], None]) -> None:
        self.path, self.every, self.check = path, every, check
        self.resumed_from_step = self._last_step = 0
        self._asked_to_stop = False

    def on_load_checkpoint(self, trainer: Trainer, module: LightningModule, checkpoint: dict[str, Any]) -> None:
        self.resumed_from_step = self._last_step = checkpoint["global_step"]

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        # Replaces Lightning's handler, which exits with 0 and saves nothing; it restores the original afterwards.
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_asked_to_stop", True))
        if trainer.received_sigterm:
            raise SystemExit(128 + signal.SIGTERM)
        # Its vote on that handler's flag would wait for the device at every step.
        trainer.fit_loop.epoch_loop._broadcast_sigterm_tensor = lambda: None  # type: ignore[method-assign]
        if not trainer.strategy.reduce_boolean_decision(trainer.strategy.broadcast(self._last_step) == self._last_step):
            raise ScribalError(f"Not all ranks see {self.path}. Put run.dir on a disk that all nodes share.")

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, *_: Any) -> None:
        if (step := trainer.global_step) == self._last_step:
            return
        self._last_step = step
        stopping = (trainer.world_size == 1 or step % _STEPS_BETWEEN_VOTES == 0) and self._stopping(trainer)
        saving = stopping or step % self.every == 0 or step == trainer.max_steps
        if saving or step % trainer.log_every_n_steps == 0:  # type: ignore[attr-defined]
            self.check(trainer, module)
        if saving:
            trainer.save_checkpoint(self.path)
        if stopping:
            self._exit(trainer)

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        if self._stopping(trainer):
            self._exit(trainer)

    def _stopping(self, trainer: Trainer) -> bool:
        return trainer.strategy.reduce_boolean_decision(self._asked_to_stop, all=False)

    def _exit(self, trainer: Trainer) -> None:
        trainer.print(f"Stopped and saved at step {trainer.global_step}. The same command resumes.")
        raise SystemExit(128 + signal.SIGTERM)
