"""`gr_rnn`: a residual GRU reads a crop's strips, starting from the whole crop's features (He and Schomaker, 2021)."""

from collections.abc import Sequence
from typing import ClassVar

from torch import Tensor, nn
from torch.nn import functional as F

from scribal.methods.crop_networks.base import Size
from scribal.methods.crop_networks.layers import Trunk
from scribal.methods.crop_networks.page import PageCropNetwork, as_images

_MOST_STRIPS = 8  # upright ones, as in the paper's vertical mode


class GrRnn(PageCropNetwork):
    """The channels are those of the trunk's four blocks. The GRU is as wide as the last."""

    name = "gr_rnn"
    sizes: ClassVar = {
        "small": Size((32, 64), (32, 48, 64, 128), 64, fold=2),
        "published": Size((64, 128), (64, 128, 256, 512), 256),
    }

    def build(self, channels: Sequence[int]) -> int:
        self.encoder = Trunk(channels, self.fold)
        self.widening = nn.Linear(channels[2], channels[3])
        self.gru = nn.GRUCell(channels[3], channels[3])
        return channels[3]

    def forward(self, crops: Tensor) -> Tensor:
        third, fourth = (F.max_pool2d(own, 2) for own in self.encoder(as_images(crops, self.fold))[2:])
        states = [fourth.mean((2, 3))]
        strips = F.adaptive_avg_pool1d(third.mean(2), min(_MOST_STRIPS, third.shape[3]))
        for strip in self.widening(strips.mT).unbind(1):
            states.append(self.gru(strip, states[-1]) + strip)
        return sum(states[2:], states[1])[:, None]
