"""`fragnet`: each square fragment of a crop is classified, helped by the crop's own maps (He and Schomaker, 2020)."""

from collections.abc import Sequence
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scribal.methods.crop_networks.base import Size
from scribal.methods.crop_networks.layers import Trunk, block
from scribal.methods.crop_networks.page import PageCropNetwork, as_images

_FRAGMENTS = {"small": 2, "published": 5}  # across a crop; the fragment path is most of the work


class FragNet(PageCropNetwork):
    """The channels are those of the trunk's four blocks, then those of the fragment path's five."""

    name = "fragnet"
    sizes: ClassVar = {
        "small": Size((32, 64), (16, 32, 48, 64, 16, 16, 32, 64, 128), 64, fold=2),
        "published": Size((64, 128), (64, 128, 256, 512, 64, 128, 256, 512, 512), 256),
    }

    def build(self, channels: Sequence[int]) -> int:
        trunk, path = channels[:4], channels[4:]
        self.encoder = Trunk(trunk, self.fold)
        self.first = block(self.fold**2, path[0])
        self.path = nn.ModuleList(block(trunk[step] + path[step], path[step + 1]) for step in range(4))
        return path[-1]

    def forward(self, crops: Tensor) -> Tensor:
        images = as_images(crops, self.fold)
        fragments = self.first(self._fragments(images))
        for step, context in zip(self.path, self.encoder(images), strict=True):
            fragments = F.max_pool2d(step(torch.cat([self._fragments(context), fragments], 1)), 2)
        return fragments.mean((2, 3)).unflatten(0, (_FRAGMENTS[self.size], -1)).transpose(0, 1)

    def _fragments(self, maps: Tensor) -> Tensor:
        """(n, channels, side, columns) -> (fragments x n, channels, side, side), from the left edge to the right."""
        side, columns = maps.shape[2:]
        step = (columns - side) // (_FRAGMENTS[self.size] - 1)
        return torch.cat([maps[..., left : left + side] for left in range(0, columns - side + 1, step)])
