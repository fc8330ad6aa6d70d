"""The streams of a fusion: what each extracts, and how a file's features are pooled a line at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from scribal.corpora.document import Region
from scribal.encoding.features import LocalFeatures
from scribal.encoding.layers import WHITENING_RANK, CovariancePooling, MeanPooling, Whitening

Pooling = MeanPooling | CovariancePooling
CROPS, LOCAL = "crops", "local"  # the network's two streams: each crop's embedding, and the places within it


@dataclass(frozen=True)
class FrontEndFeatures:
    """What a front end makes of one file before the network sees it."""

    crops: LocalFeatures  # the values are the network's inputs
    handcrafted: Mapping[str, LocalFeatures]  # by stream
    domain_weight: float = 1.0  # from 0 to 1: how like the training files this one's scanner is


@dataclass(frozen=True)
class FusedFeatures:
    """A document's local features in each stream."""

    streams: Mapping[str, LocalFeatures]
    domain_weights: Sequence[float]  # for each part
    size: float = np.nan

    @property
    def amount(self) -> float:
        return self.streams[CROPS].amount

    def within(self, *regions: Region) -> Self:
        return replace(self, streams={name: own.within(*regions) for name, own in self.streams.items()})

    def halves(self) -> tuple[Self, Self]:
        halves = {name: own.halves() for name, own in self.streams.items()}
        first = replace(self, streams={name: pair[0] for name, pair in halves.items()})
        second = replace(self, streams={name: pair[1] for name, pair in halves.items()})
        return first, second


class Stream(nn.Module):
    """One kind of local features, with its own pooling and whitening and its weight in the fusion."""

    def __init__(self, name: str, weight: float, pooling: Pooling) -> None:
        super().__init__()
        self.name, self.weight, self.pooling = name, weight, pooling
        self.whitening = Whitening(pooling.dimensions, min(pooling.dimensions, WHITENING_RANK))

    def pooled(self, local: Tensor, segments: int) -> Tensor:
        """(n, features) in reading order -> (segments, dimensions)."""
        return self.pooling(torch.stack([self.pooling.sums(own) for own in local.tensor_split(segments)]))


@dataclass(frozen=True)
class Segments:
    """Stretches of about a line, each pooled alone, so that a page and a line give like vectors."""

    vectors: Sequence[Tensor]  # (n, dimensions) for each stream
    domain_weights: Tensor  # (n, 1)
    weights: Tensor  # (n, 1): how much each counts in a mean

    @classmethod
    def joined(cls, several: Sequence[Segments]) -> Self:
        by_stream = zip(*(own.vectors for own in several), strict=True)
        return cls(
            vectors=[torch.cat(vectors) for vectors in by_stream],
            domain_weights=torch.cat([own.domain_weights for own in several]),
            weights=torch.cat([own.weights for own in several]),
        )

    def __len__(self) -> int:
        return len(self.weights)

    def thinned(self, step: int) -> Segments:
        """Every `step`th, in memory of its own."""
        vectors = [own[::step].clone() for own in self.vectors]
        return Segments(vectors, self.domain_weights[::step], self.weights[::step])

    def mean(self) -> Segments:
        """One row that weighs as much as all together, so means of means are means."""
        total = self.weights.sum(0, keepdim=True)
        shares = self.weights / total.clamp_min(1e-12)
        vectors = [(shares * own).sum(0, keepdim=True) for own in self.vectors]
        return Segments(vectors, (shares * self.domain_weights).sum(0, keepdim=True), total)
