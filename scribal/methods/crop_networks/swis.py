"""`swis`: a ResNet-18 on patches, pretrained by decorrelating its features and then fine-tuned (Manna, 2022)."""

from collections.abc import Sequence
from typing import ClassVar

from torch import Tensor

from scribal.methods.crop_networks.base import Size
from scribal.methods.crop_networks.layers import convolution, resnet18
from scribal.methods.crop_networks.page import PageCropNetwork, as_images, tiles


class Swis(PageCropNetwork):
    """The channels are those of the four stages. A crop's features are the mean of its eight patches'."""

    name = "swis"
    sizes: ClassVar = {
        "small": Size((32, 64), (16, 32, 48, 128), 64),
        "published": Size((64, 128), (64, 128, 256, 512), 256),
    }

    def build(self, channels: Sequence[int]) -> int:
        self.encoder = resnet18(channels, stem=convolution(1, channels[0]))
        return channels[-1]

    def forward(self, crops: Tensor) -> Tensor:
        maps = self.encoder(as_images(tiles(crops, self.crop[0] // 2)))
        return maps.mean((2, 3)).unflatten(0, (len(crops), -1)).mean(1, keepdim=True)
