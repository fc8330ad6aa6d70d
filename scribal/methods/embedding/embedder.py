"""Our best model for each kind. Several streams of local features go through one back end, and are joined."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scribal.encoding.layers import WHITENING_RANK, CovariancePooling, MeanPooling, Whitening, fitted
from scribal.formats import Documents, Kind, read_ink
from scribal.formats.image import read_page
from scribal.formats.ink import Ink
from scribal.hardware import mixed_precision
from scribal.methods.embedding.network import EMBEDDING, CropNetwork
from scribal.methods.embedding.page_crops import PageCrops
from scribal.methods.embedding.pen_crops import PenCrops
from scribal.pages.ink import with_dark_ink
from scribal.pages.scale import rescaled
from scribal.recognition.memory import SumsOverFiles
from scribal.threads import MOST_THREADS

_CROPS_AT_ONCE, _FILES_AT_ONCE = 32, 16


class Stream(nn.Module):
    def __init__(self, pooling: MeanPooling | CovariancePooling) -> None:
        super().__init__()
        self.pooling, self.whitening = pooling, Whitening(pooling.dimensions, min(pooling.dimensions, WHITENING_RANK))


class Embedder(SumsOverFiles):
    """The streams are the network's embeddings of crops, its local features, and the training-free ones.

    The cosine of two documents' vectors is the mean of their streams' cosines, weighted by `shares`.
    """

    kind: ClassVar[Kind]
    shares: ClassVar[Sequence[float]]
    between_classes: ClassVar[float]  # how much of a class's own mean stays in the deviations that whitening shrinks
    settings: dict[str, Any]

    def __init__(self, crops: PenCrops | PageCrops, labels: Sequence[str], width: float) -> None:
        super().__init__()
        self.crops, self.labels = crops, list(labels)
        self.network = CropNetwork(crops.channels, crops.kernel, crops.stages, width)
        poolings = [CovariancePooling(features) for features in (self.network.local_features, *crops.free_features)]
        self.streams: Any = nn.ModuleList([Stream(MeanPooling(EMBEDDING)), *(Stream(pooling) for pooling in poolings)])
        self.sizes = [EMBEDDING, *(pooling.dimensions for pooling in poolings)]
        self.writers = fitted(len(labels), sum(self.sizes))  # each label's mean

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        return self.network(*self.crops.inputs(crops))

    def embed(self, documents: Documents) -> np.ndarray:
        """(documents, dimensions), of unit length."""
        return self.vectors(self.document_sums(documents)).cpu().numpy()

    def scores(self, documents: Documents) -> np.ndarray:
        """(documents, labels): cosines."""
        return (self.vectors(self.document_sums(documents)) @ self.writers.T).cpu().numpy()

    def file_sums(self, files: Sequence[np.ndarray]) -> list[Tensor]:
        return [self.pieces(*seen).sum(0) for seen in self.local_features(files)]

    def pieces(self, local: Sequence[Tensor], trust: float = 1.0, least: int = 1) -> Tensor:
        """A file's pieces of about a line, each pooled alone, so that a page and a line give like vectors.

        A row is the streams' vectors, `trust` and 1, all times the piece's weight. Rows add up to files and documents.
        """
        lines = len(local[0]) / self.crops.crops_per_piece
        count = max(least, round(lines))
        pooled = [
            stream.pooling(torch.stack([stream.pooling.sums(piece) for piece in own.tensor_split(count)]))
            for stream, own in zip(self.streams, local, strict=True)
        ]
        ones = pooled[0].new_ones(count, 1)
        return torch.cat([*pooled, trust * ones, ones], 1) * (lines / count) ** 0.5

    def apart(self, sums: Tensor) -> tuple[Tensor, ...]:
        """Each stream's weighted mean, and then that of the trust."""
        return (sums[:, :-1] / sums[:, -1:]).split([*self.sizes, 1], 1)

    def vectors(self, sums: Tensor) -> Tensor:
        """The last stream depends least on the scanner, so it alone keeps its share where trust is low."""
        *means, trust = self.apart(sums)
        *others, last = (
            share**0.5 * stream.whitening(mean)
            for share, stream, mean in zip(self.shares, self.streams, means, strict=True)
        )
        return F.normalize(torch.cat([trust * torch.cat(others, 1), last], 1))

    def local_features(self, files: Iterable[np.ndarray]) -> Iterator[tuple[list[Tensor], float]]:
        """For each file, each stream's (n, features) in reading order, and the trust in it."""
        remaining = iter(files)
        with ThreadPoolExecutor(min(torch.get_num_threads(), MOST_THREADS)) as pool:
            while some := list(islice(remaining, _FILES_AT_ONCE)):
                crops, free, trusts = zip(*pool.map(self.crops.look, some), strict=True)
                for (embeddings, places), own, trust in zip(self._learnt(crops), free, trusts, strict=True):
                    learnt = F.normalize(embeddings), places[places.any(-1)].float()
                    yield [*learnt, *(torch.from_numpy(each).to(places.device) for each in own)], trust

    @torch.no_grad()
    def _learnt(self, crops: Sequence[np.ndarray]) -> Iterable[tuple[Tensor, ...]]:
        """Files share batches, all of one size: oneDNN builds a kernel for each size that it meets."""
        counts, joined = [len(own) for own in crops], torch.from_numpy(np.concatenate(crops)).to(self.writers.device)
        padded = F.pad(joined, (0, 0, 0, 0, 0, -len(joined) % _CROPS_AT_ONCE))
        with mixed_precision(joined.device):
            outputs = zip(*map(self, padded.split(_CROPS_AT_ONCE)), strict=True)
        return zip(*(torch.cat(batches)[: len(joined)].split(counts) for batches in outputs), strict=True)


class PenEmbedder(Embedder):
    kind, shares, between_classes = "pen", (1, 1.5, 0.5), 0.3

    def __init__(self, labels: Sequence[str] = (), width: float = 1.0, interval: float = 0.01) -> None:
        super().__init__(PenCrops(interval), labels, width)
        self.settings = {"labels": self.labels, "width": width, "interval": interval}

    def read(self, path: Path | str) -> np.ndarray:
        return self.prepare(read_ink(path))

    def prepare(self, ink: Ink) -> np.ndarray:
        return ink.points()


class PageEmbedder(Embedder):
    kind, shares, between_classes = "page", (1, 1, 1.3, 1.4), 0.7

    def __init__(
        self,
        labels: Sequence[str] = (),
        width: float = 1.0,
        scale: float = 1.0,
        size: float = 20.0,
        stroke: float = 3.3,
    ) -> None:
        super().__init__(PageCrops(size, stroke), labels, width)
        self.settings = {"labels": self.labels, "width": width, "scale": scale, "size": size, "stroke": stroke}

    def read(self, path: Path | str) -> np.ndarray:
        return self.prepare(read_page(path))

    def prepare(self, page: np.ndarray) -> np.ndarray:
        return with_dark_ink(rescaled(page, self.settings["scale"]))
