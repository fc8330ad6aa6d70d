"""`gr_rnn`: a residual GRU reads a crop's rows, starting from the whole crop's features (He and Schomaker, 2021)."""

from collections.abc import Sequence
from typing import ClassVar

from torch import Tensor, nn
from torch.nn import functional as F

from scribal.methods.crop_networks.base import Size
from scribal.methods.crop_networks.layers import Trunk
from scribal.methods.crop_networks.page import PageCropNetwork, as_images


class GrRnn(PageCropNetwork):
    """The channels are those of the trunk's four blocks. The GRU is as wide as the last."""

    name = "gr_rnn"
    sizes: ClassVar = {
        "small": Size((32, 64), (16, 32, 64, 128), 64),
        "published": Size((64, 128), (64, 128, 256, 512), 256),
    }

    def build(self, channels: Sequence[int]) -> int:
        self.encoder = Trunk(channels)
        self.widening = nn.Linear(channels[2], channels[3])
        self.gru = nn.GRUCell(channels[3], channels[3])
        return channels[3]

    def forward(self, crops: Tensor) -> Tensor:
        third, fourth = (F.max_pool2d(own, 2) for own in self.encoder(as_images(crops))[2:])
        states = [fourth.mean((2, 3))]
        for row in self.widening(third.mean(3).mT).unbind(1):
            states.append(self.gru(row, states[-1]) + row)
        return sum(states[2:], states[1])[:, None]
