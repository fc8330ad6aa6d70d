"""`seg_wi`: a fully convolutional network names a writer at each cell, and the surest vote (after Kumar, 2020)."""

from collections.abc import Sequence
from typing import ClassVar

from torch import Tensor
from torch.nn import functional as F

from scribal.methods.crop_networks.base import Size
from scribal.methods.crop_networks.layers import Trunk
from scribal.methods.crop_networks.page import PageCropNetwork, as_images

CELL = 16  # pixels square
LEAST_INK = 0.03  # of a cell's area


class SegWi(PageCropNetwork):
    """The channels are those of the trunk's four blocks. The features of a cell with too little ink are zero."""

    name = "seg_wi"
    sizes: ClassVar = {
        "small": Size((32, 64), (32, 48, 64, 128), 64, fold=2),
        "published": Size((128, 256), (64, 128, 256, 512), 64),
    }

    def build(self, channels: Sequence[int]) -> int:
        self.encoder = Trunk(channels, self.fold)
        return channels[-1]

    def forward(self, crops: Tensor) -> Tensor:
        last = self.encoder(as_images(crops, self.fold))[-1]
        cells = F.max_pool2d(last, 2 // self.fold)  # folding has done one pooling's work
        return (cells * (F.avg_pool2d(as_images(crops), CELL) >= LEAST_INK)).flatten(2).mT

    def counted(self, features: Tensor, logits: Tensor) -> Tensor:
        """The more confident half of each crop's inked cells."""
        inked = (features != 0).any(2)
        confidence = logits.detach().float().softmax(2).amax(2) * inked
        ranks = confidence.argsort(dim=1, descending=True, stable=True).argsort(1)
        return ranks < (inked.sum(1, keepdim=True) + 1) // 2

    def crop_votes(self, features: Tensor) -> Tensor:
        logits = self.head(features).float()
        return (logits.softmax(2) * self.counted(features, logits)[..., None]).mean(1)
