"""SherlockNet's fine-tuned model (section IV-D): a frozen encoder and a linear layer."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from scribal.corpora.document import Document, Part
from scribal.encoding.embeddings import MAIN_HEAD
from scribal.encoding.features import LocalFeatures
from scribal.encoding.layers import WHITENING_RANK, MeanPooling, Vlad, Whitening
from scribal.methods.base import Encoded
from scribal.methods.network import NetworkMethod
from scribal.methods.sherlock.encoder import PageEncoder

PLAIN_HEAD = "plain"
_UNWHITENED_GAIN = 100  # unwhitened means are a poor start, and longer inputs let one learning rate move them further


class LinearHead(nn.Module):
    """Pooling, whitening and, if there are labels, a linear layer."""

    def __init__(self, features: int, labels: int, pooling: str, whitening_rank: int, gain: float = 1.0) -> None:
        super().__init__()
        self.gain = gain
        self.pooling = Vlad(features) if pooling == "vlad" else MeanPooling(features)
        self.whitening = Whitening(self.pooling.dimensions, whitening_rank)
        if labels:
            self.linear = nn.Linear(self.pooling.dimensions, labels)

    def vectors(self, sums: Tensor) -> Tensor:
        return self.gain * self.whitening(self.pooling(sums))


class PageClassifier(NetworkMethod[LocalFeatures]):
    """It has two heads: `main` answers, and `plain` is the paper's, on mean features, to be reported beside it.

    The keyword arguments that it does not name are `PageEncoder`'s.
    """

    name = "sherlock_finetune"
    kind = "page"
    separable = True
    classifies = True
    documents_at_once = PageEncoder.documents_at_once
    limits: ClassVar = {**PageEncoder.limits, "patches": (1, 10**9)}

    def __init__(
        self,
        labels: Sequence[str],
        patches: int = 4096,
        pooling: str = "vlad",
        whitening_rank: int = 0,
        plain_whitening: bool = False,
        **encoder: Any,
    ) -> None:
        super().__init__()
        self.labels, self.patches = list(labels), patches
        self.encoder = PageEncoder(**encoder).requires_grad_(False).eval()
        self.settings = {
            "labels": self.labels,
            "patches": patches,
            "pooling": pooling,
            "whitening_rank": whitening_rank,
            "plain_whitening": plain_whitening,
            **self.encoder.settings,
        }
        features = self.encoder.features
        self.main = LinearHead(features, len(labels), pooling, whitening_rank)
        if plain_whitening:
            self.plain = LinearHead(features, len(labels), "mean", min(features, WHITENING_RANK))
        else:
            self.plain = LinearHead(features, len(labels), "mean", 0, gain=_UNWHITENED_GAIN)
        self.dimensions = self.main.pooling.dimensions + self.plain.pooling.dimensions

    def train(self, mode: bool = True) -> PageClassifier:
        super().train(mode)
        self.encoder.eval()
        return self

    def prepare(self, part: Part) -> np.ndarray:
        return self.encoder.prepare(part)

    def extract(self, documents: Sequence[Document]) -> list[LocalFeatures]:
        return [self.encoder.patch_features(document, self.patches) for document in documents]

    @torch.no_grad()
    def encode(self, features: Sequence[LocalFeatures]) -> Encoded:
        main_sums, plain_sums = self.split_heads(torch.stack([self.sums(self.tensor(own.values)) for own in features]))
        vectors, votes = self.main.vectors(main_sums), {}
        if self.labels:
            votes[MAIN_HEAD] = self.main.linear(vectors).softmax(1).cpu().numpy()
            votes[PLAIN_HEAD] = self.plain.linear(self.plain.vectors(plain_sums)).softmax(1).cpu().numpy()
        return Encoded(vectors.cpu().numpy(), votes)

    def sums(self, local: Tensor) -> Tensor:
        """(patches, features) -> (dimensions,): the main head's pooled sums, then the plain head's."""
        return torch.cat([self.main.pooling.sums(local), self.plain.pooling.sums(local)])

    def split_heads(self, joined: Tensor) -> tuple[Tensor, Tensor]:
        """(..., dimensions) -> the main head's columns and the plain head's, as views."""
        boundary = self.main.pooling.dimensions
        return joined[..., :boundary], joined[..., boundary:]
