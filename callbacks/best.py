"""The best checkpoint and early stopping, by what validation says of whole documents."""

from pathlib import Path
from typing import Any

from lightning import Callback, LightningModule, Trainer

# In order of importance, with the sign that makes more better. Top-1 soon reaches 100% while the model still improves,
# which is why Lightning's own callbacks, with their one monitored value, are not used.
_CRITERIA = {"val/map": 1, "val/top1": 1, "val/loss": -1}


class BestValidation(Callback):
    """Saves the best model so far to `path`, and stops after `patience` validations without a better one."""

    def __init__(self, path: Path | None = None, patience: int | None = None) -> None:
        self.path, self.patience = path, patience
        self.best: list[float] = []
        self.best_step = 0
        self._waited, self._planned_steps = 0, 0.0

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.estimated_stepping_batches != self._planned_steps:  # an extended run gets its patience back
            self._waited, self._planned_steps = 0, trainer.estimated_stepping_batches

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.sanity_checking:
            return
        logged = trainer.callback_metrics  # averaged over ranks, so all decide alike
        result = [sign * logged[name].item() for name, sign in _CRITERIA.items() if name in logged]
        if result > self.best:
            self.best, self.best_step, self._waited = result, trainer.global_step, 0
            if self.path:
                trainer.save_checkpoint(self.path, weights_only=True)
        else:
            self._waited += 1
        if self.patience and self._waited >= self.patience:
            trainer.should_stop = True

    def state_dict(self) -> dict[str, Any]:
        return {"best": self.best, "step": self.best_step, "waited": self._waited, "planned": self._planned_steps}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.best, self.best_step = state["best"], state["step"]
        self._waited, self._planned_steps = state["waited"], state["planned"]
