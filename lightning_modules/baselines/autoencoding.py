"""Redrawing a crop from its code."""

from itertools import pairwise
from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F

from lightning_modules.baselines.base import SvmObjective
from scribal.methods.crop_networks.page import as_images

_FEWEST_CHANNELS = 8


class CropAutoencoding(SvmObjective):
    """For `cae_svm`. The decoder is discarded."""

    default_method = "cae_svm"
    svm_crops = 384

    def adapt(self, **settings: Any) -> None:
        super().adapt(**settings)
        self.decoder = decoder(self.model.dimensions, self.model.crop[0], doublings=3)

    def compute_loss(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        crops, _ = batch
        return {"loss": F.mse_loss(self.decoder(self(crops)[:, 0]).float(), as_images(crops))}


def decoder(length: int, side: int, doublings: int) -> nn.Sequential:
    """(n, length) -> (n, 1, side, side), by transposed convolutions that each halve the channels."""
    first = side >> doublings
    channels = [max(_FEWEST_CHANNELS, length >> step) for step in range(1, doublings + 1)]
    layers = nn.Sequential(nn.Linear(length, channels[0] * first**2), nn.Unflatten(1, (channels[0], first, first)))
    for inputs, outputs in pairwise([*channels, 1]):
        # A convolution and a pixel shuffle are a transposed convolution, and several times quicker on a CPU.
        doubling = [nn.Conv2d(inputs, 4 * outputs, 3, padding=1), nn.PixelShuffle(2)]
        layers.extend([nn.BatchNorm2d(inputs), nn.ReLU(), *doubling])
    return layers
