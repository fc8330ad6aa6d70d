"""Stops a run that has gone wrong, before its state can replace a good checkpoint."""

from typing import Any

import torch
from lightning import Callback, Trainer
from torch import Tensor

from scribal.errors import ScribalError

_LEAST_SPREAD = 1e-3  # of the encoder's output over a batch, as a share of its size


class Health(Callback):
    """Watches each step at no cost. `check` waits for the device, so it is called only now and then."""

    def __init__(self) -> None:
        self._losses: list[Tensor] = []
        self._encoded: Tensor | None = None

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self._hook = module.encoder().register_forward_hook(self._remember)

    def on_train_end(self, trainer: Trainer, module: Any) -> None:
        self._hook.remove()

    def on_before_backward(self, trainer: Trainer, module: Any, loss: Tensor) -> None:
        self._losses.append(loss.detach())

    def check(self, trainer: Trainer, module: Any) -> None:
        """All ranks call it together, and all raise or none."""
        sums = [tensor.sum() for tensor in module.state_dict().values() if tensor.is_floating_point()]
        finite, self._losses = torch.stack([*sums, *self._losses]).isfinite().all(), []
        if not trainer.strategy.reduce_boolean_decision(bool(finite)):
            problem = "The loss or the weights were no longer finite"
        elif trainer.strategy.reduce_boolean_decision(self._collapsed()):
            problem = "The encoder had collapsed, giving the same output for every input,"
        else:
            return
        raise ScribalError(
            f"{problem} by step {trainer.global_step}; any earlier checkpoint is kept. "
            "Lower optimizer.learning_rate, optimizer.weight_decay or trainer.gradient_clip_val."
        )

    def _remember(self, encoder: torch.nn.Module, _inputs: Any, output: Tensor) -> None:
        if torch.is_grad_enabled():  # not for a figure or validation
            self._encoded = output.detach()

    def _collapsed(self) -> bool:
        if self._encoded is None or len(self._encoded) < 8:  # a few may well be copies of one window
            return False
        encoded = self._encoded.float()
        return bool((encoded - encoded[0]).abs().max() <= _LEAST_SPREAD * encoded.abs().max())
