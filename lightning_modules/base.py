"""What all objectives share: AdamW with a warm-up and a cosine decay, and mixed precision."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor, nn

from lightning_modules.muon import MuonAdamW
from scribal.hardware import mixed_precision


@dataclass(frozen=True)
class Optimiser:
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    warmup: float = 0.05  # share of the steps


class Objective(LightningModule):
    """Subclasses give `measure`. `model` is the part that outlives training, in the bundle."""

    def __init__(self, model: Any, optimiser: Optimiser) -> None:
        super().__init__()
        self.model, self.optimiser = model, optimiser

    def measure(self, batch: Any) -> dict[str, Tensor]:
        """The batch's `loss`, and anything else worth a curve."""
        raise NotImplementedError

    def encoder(self) -> nn.Module:
        """The part whose output must differ between inputs."""
        return self.model.encoder

    def uses_muon(self, name: str) -> bool:
        """Whether this weight matrix is left to Muon instead of AdamW."""
        return False

    def training_step(self, batch: Any) -> dict[str, Tensor]:
        with mixed_precision(self.device):
            values = self.measure(batch)
        return {name: value if name == "loss" else value.detach() for name, value in values.items()}

    def validation_step(self, batch: Any) -> dict[str, Tensor]:
        return self.training_step(batch)

    def configure_gradient_clipping(
        self, optimizer: Any, gradient_clip_val: float | None = None, gradient_clip_algorithm: str | None = None
    ) -> None:
        """Fused AdamW can divide the gradients as it reads them, which saves a pass over them."""
        plain = type(optimizer) is torch.optim.AdamW and self.trainer.precision == "32-true"
        if plain and gradient_clip_val and gradient_clip_algorithm in (None, "norm"):
            weights = (weight for group in optimizer.param_groups for weight in group["params"])
            norms = torch._foreach_norm([weight.grad for weight in weights if weight.grad is not None])
            scale = (torch.stack(norms).norm() / gradient_clip_val).clamp_min(1)
            optimizer.grad_scale = scale  # type: ignore[attr-defined]
        else:
            super().configure_gradient_clipping(optimizer, gradient_clip_val, gradient_clip_algorithm)

    def configure_optimizers(self) -> Any:
        groups: dict[tuple[bool, bool], list[Tensor]] = {}
        for name, parameter in self.named_parameters():
            if parameter.requires_grad:
                matrix = parameter.ndim > 1 and "bias" not in name
                groups.setdefault((matrix, matrix and self.uses_muon(name)), []).append(parameter)
        optimizer = (MuonAdamW if (True, True) in groups else torch.optim.AdamW)(
            [
                {"params": parameters, "weight_decay": matrix * self.optimiser.weight_decay, "orthogonal": orthogonal}
                for (matrix, orthogonal), parameters in groups.items()
            ],
            self.optimiser.learning_rate,
            fused=True,
        )
        steps = self.trainer.max_steps
        warmup = max(1.0, self.optimiser.warmup * steps)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min(1, (step + 1) / warmup) * (1 + math.cos(math.pi * step / steps)) / 2
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}
