"""SWIS: two views' features are decorrelated, and then the whole network is fine-tuned on the writers."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lightning_modules.baselines.base import idle
from lightning_modules.baselines.classification import CropClassification

_JITTER, _JITTER_CHANCE = 0.25, 0.5  # of brightness and contrast, which is all the colour that a grey page has


class SWISClassification(CropClassification):
    """For `swis`. The projection head is discarded."""

    default_method = "swis"

    def adapt(self, **settings: Any) -> None:
        super().adapt(**settings)
        length = self.model.dimensions
        self.projection = nn.Sequential(
            nn.Linear(length, 2 * length),
            nn.BatchNorm1d(2 * length),
            nn.ReLU(),
            nn.Linear(2 * length, length),
            nn.BatchNorm1d(length),
        )

    def compute_loss(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        if not self.in_pretext:
            return {"loss": super().compute_loss(batch)["loss"] + idle(self.projection)}
        first, second = (self.projection(self(jittered(batch[0]))[:, 0]) for _ in range(2))
        return {"loss": decorrelation_loss(first, second) + idle(self.model.head)}


def jittered(crops: Tensor) -> Tensor:
    """(n, rows, columns) of an ink map, some with the page's brightness and contrast changed."""
    shape, device = (len(crops), 1, 1), crops.device
    changes = _JITTER * (2 * torch.rand(2, *shape, device=device) - 1)
    brightness, contrast = 1 + changes * (torch.rand(shape, device=device) < _JITTER_CHANCE)
    page = ((255 - crops) * brightness).clamp(0, 255)
    return 255 - page.mean((1, 2), keepdim=True).lerp(page, contrast).clamp(0, 255)


def decorrelation_loss(first: Tensor, second: Tensor) -> Tensor:
    """Of two views, (batch, dimensions): how far their cross-products are from the identity, all entries alike."""
    with torch.autocast(first.device.type, enabled=False):
        first, second = (F.normalize(view.float(), dim=0) for view in (first, second))
        products = (first - first.mean(0)).T @ (second - second.mean(0))
        return (products - torch.eye(len(products), device=first.device)).square().sum() / (2 * len(first))
