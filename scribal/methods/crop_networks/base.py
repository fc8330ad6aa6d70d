"""What the network baselines share: cutting crops, describing them, and averaging over a document."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn

from scribal.corpora.corpus import Corpus
from scribal.corpora.document import Document, Part
from scribal.corpora.manifest import evenly
from scribal.encoding.embeddings import MAIN_HEAD
from scribal.encoding.features import LocalFeatures
from scribal.encoding.vectors import unit
from scribal.hardware import mixed_precision
from scribal.methods.base import Encoded
from scribal.methods.modes import in_eval_mode
from scribal.methods.network import NetworkMethod

CROPS_AT_ONCE = 64
_FEWEST_CHANNELS = 8


@dataclass(frozen=True)
class Size:
    """One of a system's sizes: `small`, which a CPU can train, or `published`."""

    crop: tuple[int, int]  # rows and columns
    channels: tuple[int, ...]  # of the layers, in the order that the system's docstring gives
    most_crops: int  # that are read from each file
    fold: int = field(default=1, kw_only=True)  # pixels square that the first layer takes as one place's channels


class CropNetwork(NetworkMethod[LocalFeatures]):
    """A system gives its `sizes`, builds an `encoder`, and describes each crop at one or more places.

    `width` multiplies the size's channels, and `most_crops` replaces its own. With `labels`, a `head` scores each
    place, and a document's scores are the mean of its crops' votes.
    """

    separable = True
    classifies = True
    limits: ClassVar = {"width": (0.1, 16), "most_crops": (1, 10_000), "scale": (0.001, 64), "interval": (1e-5, 1)}
    sizes: ClassVar[Mapping[str, Size]]

    encoder: nn.Module
    head: nn.Module

    def __init__(self, labels: Sequence[str], size: str, width: float, most_crops: int | None) -> None:
        super().__init__()
        self.labels, self.size, self.width = list(labels), size, width
        self.most_crops = most_crops or self.sizes[size].most_crops
        self.crop, self.fold = self.sizes[size].crop, self.sizes[size].fold
        channels = [max(_FEWEST_CHANNELS, round(width * count)) for count in self.sizes[size].channels]
        self.dimensions = self.build(channels)
        if self.labels:
            self.head = self.build_head()
        self.encoder.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    # For the systems.

    @abstractmethod
    def build(self, channels: Sequence[int]) -> int:
        """Make the `encoder` and whatever else `forward` needs. Gives the length of a place's features."""

    def build_head(self) -> nn.Module:
        return nn.Linear(self.dimensions, len(self.labels))

    @abstractmethod
    def forward(self, crops: Tensor) -> Tensor:
        """(n, *crop) -> (n, places, dimensions)."""

    def counted(self, features: Tensor, logits: Tensor) -> Tensor:
        """(n, places): those that enter the loss."""
        return torch.ones_like(logits[..., 0], dtype=torch.bool)

    def crop_votes(self, features: Tensor) -> Tensor:
        """(n, places, dimensions) -> (n, labels)."""
        return self.head(features).float().sum(1).softmax(1)

    def votes(self, features: Tensor) -> Tensor:
        """(labels,) for one or more crops, in reading order."""
        return self.crop_votes(features).mean(0)

    # For each kind of document.

    @classmethod
    @abstractmethod
    def device_settings(cls, corpus: Corpus) -> dict[str, Any]:
        """The constructor's arguments that follow from the training corpus's scanner or tablet."""

    @abstractmethod
    def cut(self, part: Part) -> LocalFeatures:
        """The crops that are read of one part, as the values."""

    @abstractmethod
    def corners(self, prepared: np.ndarray) -> np.ndarray:
        """(n, 2) rows and columns at which the result of `prepare` may be cut, in reading order. At least one."""

    @property
    @abstractmethod
    def variant(self) -> str:
        """Names everything that `prepare` depends on, for the cache."""

    @property
    def training_shape(self) -> tuple[int, int]:
        """Of what training cuts from the result of `prepare`."""
        return self.crop

    def training_features(self, cuts: Tensor) -> Tensor:
        """(n, *training_shape) -> (n, places, dimensions)."""
        return self(cuts)

    def augment(self, cuts: Tensor) -> Tensor:
        return cuts

    # From documents to vectors and votes.

    def extract(self, documents: Sequence[Document]) -> list[LocalFeatures]:
        cut = [LocalFeatures.joined([self.cut(part) for part in document.parts]) for document in documents]
        features = self.describe_crops(np.concatenate([own.values for own in cut]))
        by_document = np.split(features, np.cumsum([len(own) for own in cut])[:-1])
        return [replace(own, values=values) for own, values in zip(cut, by_document, strict=True)]

    def describe_crops(self, crops: np.ndarray) -> np.ndarray:
        """`forward`, as in evaluation."""
        with torch.no_grad(), in_eval_mode(self), mixed_precision(self.device):
            features = [self(batch).float() for batch in self.tensor(crops).split(CROPS_AT_ONCE)]
        return torch.cat(features).cpu().numpy()

    def encode(self, features: Sequence[LocalFeatures]) -> Encoded:
        vectors = unit(np.stack([own.values.sum((0, 1)) for own in features]))
        if not self.labels:
            return Encoded(vectors)
        votes = np.zeros((len(features), len(self.labels)), np.float32)
        with torch.no_grad(), in_eval_mode(self.head):
            for row, own in enumerate(features):
                if len(own):
                    votes[row] = self.votes(self.tensor(own.values)).cpu().numpy()
        return Encoded(vectors, {MAIN_HEAD: votes})


def spread(corners: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of them, evenly spaced."""
    return corners[evenly(range(len(corners)), count)]


def crops_at(prepared: np.ndarray, corners: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """(n, *shape)."""
    return sliding_window_view(prepared, shape)[corners[:, 0], corners[:, 1]]
