"""Telling writers, or unlabelled documents, apart by single crops."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lightning_modules.base import Objective, Optimiser
from scribal.methods.embedding.network import EMBEDDING

_LOGIT_SCALE = 24.0


class MarginSoftmax(Objective):
    """A crop's cosine to its own class's centre must beat all others by `margin`. The centres are then discarded."""

    def __init__(self, model: Any, optimiser: Optimiser, classes: int, margin: float) -> None:
        super().__init__(model, optimiser)
        self.centres, self.margin = nn.Parameter(0.05 * torch.randn(classes, EMBEDDING)), margin

    def measure(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        crops, labels = batch
        embeddings, _ = self.model(crops)
        with torch.autocast(crops.device.type, enabled=False):
            cosines = F.normalize(embeddings) @ F.normalize(self.centres).T
        margins = torch.zeros_like(cosines).scatter_(1, labels[:, None], self.margin)
        return {
            "loss": F.cross_entropy(_LOGIT_SCALE * (cosines - margins), labels),
            "accuracy": (cosines.argmax(1) == labels).float().mean(),
        }

    def encoder(self) -> nn.Module:
        return self.model.network.widening

    def uses_muon(self, name: str) -> bool:
        return name != "centres"
