"""`deepnet_wi`: VGG-16 classifies crops (after Nabi, 2023)."""

import math
from collections.abc import Sequence
from typing import ClassVar

from torch import Tensor, nn

from scribal.methods.crop_networks.base import Size
from scribal.methods.crop_networks.layers import block, perceptron
from scribal.methods.crop_networks.page import PageCropNetwork, as_images

_DEPTHS = 2, 2, 3, 3, 3
_DROPOUT = {"small": 0.0, "published": 0.5}


class DeepNetWi(PageCropNetwork):
    """The channels are those of the five blocks, then those of the two dense layers. It has batch norm."""

    name = "deepnet_wi"
    sizes: ClassVar = {
        "small": Size((32, 64), (32, 48, 64, 64, 64, 128, 128), 64, fold=2),
        "published": Size((224, 224), (64, 128, 256, 512, 512, 4096, 4096), 64),
    }

    def build(self, channels: Sequence[int]) -> int:
        blocks = nn.Sequential()
        for inputs, outputs, depth in zip([self.fold**2, *channels], channels, _DEPTHS, strict=False):
            blocks.extend([block(inputs, outputs, depth), nn.MaxPool2d(2, ceil_mode=True)])
        cells = math.prod(math.ceil(side / self.fold / 2 ** len(_DEPTHS)) for side in self.crop)
        dense = perceptron([cells * channels[4], *channels[5:]], _DROPOUT[self.size])
        self.encoder = nn.Sequential(blocks, nn.Flatten(), dense)
        return channels[-1]

    def forward(self, crops: Tensor) -> Tensor:
        return self.encoder(as_images(crops, self.fold))[:, None]
