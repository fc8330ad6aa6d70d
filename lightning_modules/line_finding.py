"""Trains the line finder: what each cell of a page is, and the middle, direction and height of its line."""

from functools import partial
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor, nn
from torch.nn import functional as F

from lightning_modules.optimization import build_optimizer, rate_share
from scribal.pages.scenes.targets import HANDWRITTEN, OTHER, PRINTED
from scribal.pages.segmentation.contrast import AXIS, CLASSES, CORE, DIRECTION, HEIGHT
from scribal.pages.segmentation.network import LineFinder

_GRADIENT_CLIP = 2.0


class LineFinding(LightningModule):
    """It is no `Objective`, since its model tells no writers apart and is not a method."""

    def __init__(self, learning_rate: float = 4e-3, weight_decay: float = 0.02, warmup: float = 0.05) -> None:
        super().__init__()
        self.learning_rate, self.weight_decay, self.warmup = learning_rate, weight_decay, warmup
        self.model = LineFinder()
        self.model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def training_step(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        values = self.compute_loss(batch)
        self.log_dict({f"train/{name}": value for name, value in values.items()}, batch_size=1)
        return {name: value if name == "loss" else value.detach() for name, value in values.items()}

    def validation_step(self, batch: dict[str, Tensor]) -> None:
        self.log_dict({f"val/{name}": value for name, value in self.compute_loss(batch).items()}, batch_size=1)

    def configure_optimizers(self) -> Any:
        precision, steps = str(self.trainer.precision), self.trainer.estimated_stepping_batches
        optimizer = build_optimizer(self, self.learning_rate, self.weight_decay, _uses_muon, precision)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, partial(rate_share, steps=steps, warmup=self.warmup))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        nn.utils.clip_grad_norm_(self.parameters(), _GRADIENT_CLIP)

    def compute_loss(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        maps = self.model(batch["page"][:, None]).float().contiguous()
        classes, weights, angle = batch["classes"], batch["weights"], batch["angle"]
        on_lines = (classes != OTHER) * (0.3 + batch["core"])
        on_lines = on_lines / on_lines.sum().clamp_min(1)

        def miss(vectors: Tensor, angle: Tensor) -> Tensor:
            return (vectors[:, 0] - angle.cos()).square() + (vectors[:, 1] - angle.sin()).square()

        core = F.binary_cross_entropy_with_logits(maps[:, CORE], batch["core"], reduction="none")
        lead = maps[:, HANDWRITTEN] - maps[:, PRINTED]  # counted twice, since line outlines dominate `classes`
        kind = F.binary_cross_entropy_with_logits(lead, (classes == HANDWRITTEN).float(), reduction="none")
        losses = {
            "kind": 0.8 * (kind * on_lines).sum(),
            "classes": (F.cross_entropy(maps[:, CLASSES], classes, reduction="none") * weights).mean(),
            "core": 1.5 * (core * weights).mean(),
            "direction": 0.4 * (miss(maps[:, DIRECTION], angle) * on_lines).sum(),
            "axis": 0.15 * ((miss(maps[:, AXIS], 2 * angle) + 0.01).sqrt() * on_lines).sum(),
            "height": 0.3 * ((maps[:, HEIGHT] - batch["height"]).abs() * on_lines).sum(),
        }
        found, wanted = maps[:, CLASSES].max(1).indices == HANDWRITTEN, classes == HANDWRITTEN
        overlap = (found & wanted).sum() / (found | wanted).sum().clamp_min(1)
        return {"loss": torch.stack(list(losses.values())).sum(), "handwriting_iou": overlap, **losses}


def _uses_muon(name: str) -> bool:
    return "head" not in name and "down.0.0" not in name
