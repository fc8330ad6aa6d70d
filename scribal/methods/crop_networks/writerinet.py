"""`writerinet`: frozen ImageNet networks describe each crop, and a perceptron names its writer (after Chahi, 2023)."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn

from scribal.corpora.document import Part
from scribal.files import digest
from scribal.methods.crop_networks.base import Size
from scribal.methods.crop_networks.layers import perceptron
from scribal.methods.crop_networks.page import PageCropNetwork, as_images
from scribal.pages.backbones import build_backbone

BACKBONES = {"small": ["resnet50.a1_in1k"], "published": ["resnet50.a1_in1k", "densenet201.tv_in1k"]}
_GREY_MEAN, _GREY_DEVIATION = 0.449, 0.226  # ImageNet's
_DROPOUT = 0.2


class WriterINet(PageCropNetwork):
    """The channels are those of the two hidden layers. `backbones` are timm's names, and replace the size's own.

    Training reads each page once: `prepare` gives its crops' features, a row for each.
    """

    name = "writerinet"
    sizes: ClassVar = {"small": Size((64, 64), (512, 256), 32), "published": Size((224, 224), (1024, 512), 128)}

    def __init__(
        self,
        labels: Sequence[str] = (),
        size: str = "small",
        width: float = 1.0,
        most_crops: int | None = None,
        scale: float = 1.0,
        backbones: Sequence[str] | None = None,
    ) -> None:
        self.backbones = list(backbones or BACKBONES[size])
        super().__init__(labels, size, width, most_crops, scale)

    def build(self, channels: Sequence[int]) -> int:
        self._hidden = channels
        return self.load_backbones(hub_weights=False)

    def load_backbones(self, hub_weights: bool) -> int:
        """Gives the length of their joined features."""
        networks, lengths = zip(
            *(build_backbone(name, self.crop[0], hub_weights) for name in self.backbones), strict=True
        )
        self.encoder = nn.ModuleList(networks).requires_grad_(False).eval()
        self.encoder.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        return sum(lengths)

    def build_head(self) -> nn.Module:
        hidden = perceptron([self.dimensions, *self._hidden], _DROPOUT)
        return nn.Sequential(_Standardised(self.dimensions), hidden, nn.Linear(self._hidden[-1], len(self.labels)))

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.encoder.eval()
        return self

    def forward(self, crops: Tensor) -> Tensor:
        dark_ink = (1 - as_images(crops) - _GREY_MEAN) / _GREY_DEVIATION
        return torch.cat([network(dark_ink) for network in self.encoder.children()], 1)[:, None]

    def prepare(self, part: Part) -> np.ndarray:
        return self.describe_crops(self.cut(part).values)[:, 0]

    def corners(self, prepared: np.ndarray) -> np.ndarray:
        return np.column_stack([np.arange(len(prepared)), np.zeros(len(prepared), int)])

    @property
    def variant(self) -> str:
        weights = digest(*(weight.cpu().numpy().tobytes() for weight in self.encoder.parameters()))
        return f"{super().variant} {self.most_crops} {weights}"

    @property
    def training_shape(self) -> tuple[int, int]:
        return 1, self.dimensions

    def training_features(self, cuts: Tensor) -> Tensor:
        return cuts


class _Standardised(nn.BatchNorm1d):
    """Over (n, 1, dimensions). Handwriting stirs few of an ImageNet network's features, and those unequally."""

    def __init__(self, dimensions: int) -> None:
        super().__init__(dimensions, eps=1e-3, affine=False)

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.mT).mT
