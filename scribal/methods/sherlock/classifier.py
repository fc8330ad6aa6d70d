"""SherlockNet's fine-tuned model (section IV-D): a frozen encoder and a linear layer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from scribal.encoding.layers import MeanPooling, Vlad, Whitening
from scribal.formats import Documents
from scribal.methods.sherlock.encoder import PageEncoder
from scribal.recognition.memory import SumsOverFiles


class LinearHead(nn.Module):
    def __init__(self, features: int, labels: int, pooling: str, whitening_rank: int, gain: float = 1.0) -> None:
        super().__init__()
        self.gain = gain
        self.pooling = Vlad(features) if pooling == "vlad" else MeanPooling(features)
        self.whitening = Whitening(self.pooling.dimensions, whitening_rank)
        self.linear = nn.Linear(self.pooling.dimensions, labels)

    def vectors(self, sums: Tensor) -> Tensor:
        return self.gain * self.whitening(self.pooling(sums))


class PageClassifier(SumsOverFiles):
    """It has two heads: `main` answers, and `plain` is the paper's, on mean features, to be reported beside it."""

    kind = "page"

    def __init__(
        self, labels: Sequence[str], patches: int = 4096, pooling: str = "vlad", whitening_rank: int = 0, **encoder: Any
    ) -> None:
        super().__init__()
        self.labels, self.patches = list(labels), patches
        self.encoder = PageEncoder(**encoder).requires_grad_(False).eval()
        self.settings = {
            "labels": self.labels, "patches": patches, "pooling": pooling, "whitening_rank": whitening_rank,
            **self.encoder.settings,
        }  # fmt: skip
        self.main = LinearHead(self.encoder.features, len(labels), pooling, whitening_rank)
        # Unwhitened means are a poor start, and longer inputs let the same learning rate move them further.
        self.plain = LinearHead(self.encoder.features, len(labels), "mean", 0, gain=100)
        self.dimensions = self.main.pooling.dimensions + self.plain.pooling.dimensions

    def train(self, mode: bool = True) -> "PageClassifier":
        super().train(mode)
        self.encoder.eval()
        return self

    def read(self, path: Path | str) -> np.ndarray:
        return self.encoder.read(path)

    def prepare(self, page: np.ndarray) -> np.ndarray:
        return self.encoder.prepare(page)

    def sums(self, local: Tensor) -> Tensor:
        """What the two heads pool from local features, end to end."""
        return torch.cat([self.main.pooling.sums(local), self.plain.pooling.sums(local)])

    def apart(self, joined: Tensor) -> tuple[Tensor, ...]:
        """The main head's share of `sums`, and the plain head's."""
        return joined.tensor_split([self.main.pooling.dimensions], dim=-1)

    @torch.no_grad()
    def embed(self, documents: Documents) -> np.ndarray:
        """(documents, dimensions), of unit length."""
        return self.main.vectors(self.apart(self.document_sums(documents))[0]).cpu().numpy()

    @torch.no_grad()
    def scores(self, documents: Documents, plain: bool = False) -> np.ndarray:
        """(documents, labels), each row summing to one."""
        head, sums = (self.main, self.plain)[plain], self.apart(self.document_sums(documents))[plain]
        return head.linear(head.vectors(sums)).softmax(1).cpu().numpy()

    def file_sums(self, pages: Sequence[np.ndarray]) -> list[Tensor]:
        return [self.sums(self.encoder.local_features(page, self.patches)) for page in pages]
