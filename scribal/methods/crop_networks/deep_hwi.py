"""`deep_hwi`: a pre-activation ResNet-18's features, joined with the thickness of the strokes (Javidi, 2020)."""

from collections.abc import Sequence
from typing import ClassVar

import torch
from timm.models import create_model
from torch import Tensor

from scribal.methods.crop_networks.base import Size
from scribal.methods.crop_networks.page import PageCropNetwork, as_images
from scribal.pages.ink import INK

THICKNESSES = 9


class DeepHwi(PageCropNetwork):
    """The channels are those of the four stages."""

    name = "deep_hwi"
    sizes: ClassVar = {
        "small": Size((32, 96), (32, 48, 64, 96), 64),
        "published": Size((60, 180), (64, 128, 256, 512), 256),
    }

    largest: Tensor  # of the thickness values that training has met

    def build(self, channels: Sequence[int]) -> int:
        network = create_model("resnetv2_18", channels=channels, stem_chs=channels[0], in_chans=1, num_classes=0)
        self.encoder = network
        self.register_buffer("largest", torch.tensor(0.1))
        return int(network.num_features) + THICKNESSES  # type: ignore[arg-type]

    def forward(self, crops: Tensor) -> Tensor:
        thickness = thickness_descriptor(crops >= INK)
        if self.training:
            self.largest.copy_(self.largest.maximum(thickness.max()))
        return torch.cat([self.encoder(as_images(crops)).float(), thickness / self.largest], 1)[:, None]


def thickness_descriptor(ink: Tensor) -> Tensor:
    """(n, rows, columns) bool -> (n, THICKNESSES): the fall in the number of all-ink squares from side 2 to 11.

    The numbers are shares of the ink's pixels.
    """
    squares, counts = ink, []
    for _ in range(THICKNESSES + 1):  # a square is all ink if the four next smaller ones in it are
        squares = squares[:, 1:] & squares[:, :-1]
        squares = squares[:, :, 1:] & squares[:, :, :-1]
        counts.append(squares.sum((1, 2), dtype=torch.int32))
    shares = torch.stack(counts, 1) / ink.sum((1, 2)).clamp_min(1)[:, None]
    return -shares.diff(dim=1)
