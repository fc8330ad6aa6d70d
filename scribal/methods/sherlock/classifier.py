"""SherlockNet's fine-tuned model (section IV-D): a frozen encoder and a linear layer."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from scribal.corpora.document import Document, Part
from scribal.encoding.embeddings import MAIN_HEAD
from scribal.encoding.features import LocalFeatures
from scribal.encoding.layers import MeanPooling, Vlad, Whitening
from scribal.methods.base import Encoded
from scribal.methods.network import NetworkMethod
from scribal.methods.sherlock.encoder import PageEncoder

PLAIN_HEAD = "plain"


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
    """It has two heads: `main` answers, and `plain` is the paper's, on mean features, to be reported beside it."""

    name = "sherlock_finetune"
    kind = "page"
    separable = True
    classifies = True
    documents_at_once = PageEncoder.documents_at_once
    limits: ClassVar = {**PageEncoder.limits, "patches": (1, 10**9)}

    def __init__(
        self, labels: Sequence[str], patches: int = 4096, pooling: str = "vlad", whitening_rank: int = 0, **encoder: Any
    ) -> None:
        super().__init__()
        self.labels, self.patches = list(labels), patches
        self.encoder = PageEncoder(**encoder).requires_grad_(False).eval()
        own = {"labels": self.labels, "patches": patches, "pooling": pooling, "whitening_rank": whitening_rank}
        self.settings = own | self.encoder.settings
        self.main = LinearHead(self.encoder.features, len(labels), pooling, whitening_rank)
        # Unwhitened means are a poor start, and longer inputs let the same learning rate move them further.
        self.plain = LinearHead(self.encoder.features, len(labels), "mean", 0, gain=100)
        self.dimensions = self.main.pooling.dimensions + self.plain.pooling.dimensions

    def train(self, mode: bool = True) -> "PageClassifier":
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
        """What the two heads pool from local features, end to end."""
        return torch.cat([self.main.pooling.sums(local), self.plain.pooling.sums(local)])

    def split_heads(self, joined: Tensor) -> tuple[Tensor, ...]:
        """The main head's share of `sums`, and the plain head's."""
        return joined.tensor_split([self.main.pooling.dimensions], dim=-1)
