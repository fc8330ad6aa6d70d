"""`surds`: a ResNet-18 pretrained by redrawing, then trained on triplets (after Chattopadhyay, 2022)."""

from collections.abc import Sequence
from typing import ClassVar

from torch import Tensor, nn
from torch.nn import functional as F

from scribal.methods.crop_networks.base import Size
from scribal.methods.crop_networks.layers import convolution, resnet18
from scribal.methods.crop_networks.page import PageCropNetwork, as_images
from scribal.scoring.backends import Backend, Cosine


class Surds(PageCropNetwork):
    """The channels are those of the stages, of which the small size has three. The nearest writer's mean answers."""

    name = "surds"
    classifies = False
    sizes: ClassVar = {
        "small": Size((64, 64), (32, 48, 96), 48),
        "published": Size((256, 256), (64, 128, 256, 512), 64),
    }

    def __init__(
        self, size: str = "small", width: float = 1.0, most_crops: int | None = None, scale: float = 1.0
    ) -> None:
        super().__init__((), size, width, most_crops, scale)

    def build(self, channels: Sequence[int]) -> int:
        stem = nn.Sequential(convolution(1, channels[0], 7, stride=2), nn.MaxPool2d(3, 2, padding=1))
        self.encoder = resnet18(channels, stem)
        self.stride = 2 ** (len(channels) + 1)
        last = channels[-1]
        self.projector = nn.Sequential(nn.Linear(last, last), nn.BatchNorm1d(last), nn.ReLU(), nn.Linear(last, last))
        return last

    def forward(self, crops: Tensor) -> Tensor:
        return F.normalize(self.projector(self.encoder(as_images(crops)).mean((2, 3))).float())[:, None]

    def backend(self) -> Backend:
        return Cosine()
