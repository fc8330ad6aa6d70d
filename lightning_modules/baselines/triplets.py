"""A crop must lie nearer to another of its writer's than to anyone else's."""

import torch
from torch import Tensor

from lightning_modules.baselines.base import SvmObjective

MARGIN = 0.2


class SiameseTriplets(SvmObjective):
    """For `siamese_owi`."""

    default_method = "siamese_owi"
    svm_crops = 64

    def compute_loss(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        crops, labels = batch
        return {"loss": triplet_loss(self(crops)[:, 0], labels)}


def triplet_loss(embeddings: Tensor, labels: Tensor) -> Tensor:
    """Of (batch, dimensions) unit vectors. Each is an anchor, with its writer's first other crop and every negative."""
    with torch.autocast(embeddings.device.type, enabled=False):
        distances = (2 - 2 * embeddings @ embeddings.T).clamp_min(1e-6).sqrt()
    same = labels[:, None] == labels
    others = same & ~torch.eye(len(same), dtype=torch.bool, device=same.device)
    positives = distances.gather(1, others.int().argmax(1, keepdim=True))
    triplets = others.any(1, keepdim=True) & ~same
    return ((positives - distances + MARGIN).relu() * triplets).sum() / triplets.sum().clamp_min(1)
