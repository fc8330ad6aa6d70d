"""`swis`: a ResNet-18 on patches, pretrained by decorrelating its features and then fine-tuned (Manna, 2022)."""

from collections.abc import Sequence
from typing import ClassVar

from torch import Tensor

from scribal.methods.crop_networks.base import Size
from scribal.methods.crop_networks.layers import convolution, resnet18
from scribal.methods.crop_networks.page import PageCropNetwork, as_images, tiles

PATCHES = 8  # two rows of four


class Swis(PageCropNetwork):
    """The channels are those of the stages, of which the small size has three. A crop is its patches' mean."""

    name = "swis"
    sizes: ClassVar = {
        "small": Size((32, 64), (16, 48, 96), 64, fold=2),
        "published": Size((64, 128), (64, 128, 256, 512), 256),
    }

    def build(self, channels: Sequence[int]) -> int:
        self.encoder = resnet18(channels, stem=convolution(self.fold**2, channels[0]))
        return channels[-1]

    def forward(self, crops: Tensor) -> Tensor:
        maps = self.encoder(as_images(tiles(crops, self.crop[0] // 2), self.fold))
        return maps.mean((2, 3)).unflatten(0, (-1, PATCHES)).mean(1, keepdim=True)
