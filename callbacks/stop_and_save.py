"""Checkpoints that are always whole and always usable."""

import io
import pickle
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.loggers import WandbLogger
from lightning.pytorch.plugins.io import TorchCheckpointIO

from scribal.errors import ScribalError
from scribal.files import replacing

_STEPS_BETWEEN_VOTES = 10  # ranks must agree to stop, and asking them waits for the device
_ENDED_EARLY = "ended_early_under"  # in a checkpoint: the limits on steps and epochs that it did not reach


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


class StopAndSave(Checkpoint):
    """Saves every `every` optimiser steps, at the end and on SIGTERM, once `check` has passed.

    As a `Checkpoint` it runs after the other callbacks, so it saves their states as the step left them.
    """

    def __init__(self, path: Path, every: int, check: Callable[[Trainer, LightningModule], None]) -> None:
        self.path, self.every, self.check = path, every, check
        self.resumed_from_step = 0
        self.asked_to_stop = False  # this rank has had the signal
        self._stopping = False  # all ranks have agreed, and saved
        self._last_step, self._saved_step = 0, -1

    def on_save_checkpoint(self, trainer: Trainer, module: LightningModule, checkpoint: dict[str, Any]) -> None:
        if trainer.should_stop:
            checkpoint[_ENDED_EARLY] = [trainer.max_steps, trainer.max_epochs]

    def on_load_checkpoint(self, trainer: Trainer, module: LightningModule, checkpoint: dict[str, Any]) -> None:
        self.resumed_from_step = self._last_step = checkpoint["global_step"]
        # Lightning forgets that it stopped early. Only a longer limit lets such a run go on.
        trainer.should_stop = checkpoint.get(_ENDED_EARLY) == [trainer.max_steps, trainer.max_epochs]

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        def ask_to_stop(*_: object) -> None:
            self.asked_to_stop = True
            # A scheduler signals every process of the job, so W&B's service may be gone.
            trainer.loggers = [logger for logger in trainer.loggers if not isinstance(logger, WandbLogger)]

        # Replaces Lightning's handler, which exits with 0 and saves nothing; it restores the original afterwards.
        signal.signal(signal.SIGTERM, ask_to_stop)
        if trainer.received_sigterm:
            raise SystemExit(128 + signal.SIGTERM)
        if not trainer.strategy.reduce_boolean_decision(trainer.strategy.broadcast(self._last_step) == self._last_step):
            raise ScribalError(f"Not all ranks see {self.path}. Put run.dir on a disk that all nodes share.")

    def on_train_batch_start(self, trainer: Trainer, module: LightningModule, *_: Any) -> None:
        if self._stopping:  # only now, since a resumed run would skip the validation due at the saved step
            self._exit(trainer)

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, *_: Any) -> None:
        step = trainer.global_step
        if step == self._last_step:  # gradients are still accumulating
            return
        self._last_step = step
        if trainer.world_size == 1 or step % _STEPS_BETWEEN_VOTES == 0:
            self._stopping = self._any_rank_asked(trainer)
        if self._stopping or step % self.every == 0:
            self._save(trainer, module)
        elif step % trainer.log_every_n_steps == 0:  # type: ignore[attr-defined]
            self.check(trainer, module)

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        mid_step = (trainer.fit_loop.batch_idx + 1) % trainer.accumulate_grad_batches
        if trainer.global_step == self._saved_step and not mid_step:
            self._save(trainer, module)

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._save(trainer, module)
        if self._any_rank_asked(trainer):
            self._exit(trainer)

    def _save(self, trainer: Trainer, module: LightningModule) -> None:
        self.check(trainer, module)
        trainer.save_checkpoint(self.path)
        self._saved_step = trainer.global_step

    def _any_rank_asked(self, trainer: Trainer) -> bool:
        return trainer.strategy.reduce_boolean_decision(self.asked_to_stop, all=False)

    def _exit(self, trainer: Trainer) -> None:
        trainer.print(f"Stopped and saved at step {trainer.global_step}. The same command resumes.")
        raise SystemExit(128 + signal.SIGTERM)
