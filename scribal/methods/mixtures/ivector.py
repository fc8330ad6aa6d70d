"""`ivector`: i-vectors, within-class normalisation, regularised LDA and SVMs (after BabaAli, 2021)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.linalg import eigh

from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import evenly, grouped
from scribal.encoding.features import LocalFeatures
from scribal.encoding.ivectors import TotalVariability
from scribal.encoding.vectors import blocks, group_means, unit
from scribal.methods.base import Encoded
from scribal.methods.mixtures.base import LIMITS, PointMixtureMethod
from scribal.scoring.backends import Backend
from scribal.scoring.svm import GAMMA_LIMITS, WriterSVMs

_WORDS_PER_PIECE = 6  # about a line
_SHRINKAGE = 0.1  # of the covariances, towards a sphere


@dataclass
class IVector(PointMixtureMethod):
    name = "ivector"
    limits: ClassVar = {**LIMITS, "rank": (1, 1000), "passes": (0, 100), "files": (1, 10**6), "gamma": GAMMA_LIMITS}

    components: int = 64
    rank: int = 100  # of the i-vectors
    passes: int = 2  # of EM
    files: int = 2500  # of the training split, about, that the i-vectors and the LDA are learnt from
    gamma: float = 1.0  # of the RBF kernel

    def fit(self, train: Corpus) -> None:
        super().fit(train)
        statistics, writers = self._pieces(train)
        counts, residuals = self.mixture.centred(statistics)
        model = TotalVariability.fitted_on(counts, residuals, self.rank, self.passes)
        vectors = np.concatenate([model.vectors(counts[rows], residuals[rows]) for rows in blocks(len(counts), 250)])
        self.fitted |= {"loadings": model.loadings, "projection": discriminants(unit(vectors), writers)}

    @cached_property
    def total_variability(self) -> TotalVariability:
        return TotalVariability(self.fitted["loadings"])

    def encode(self, features: Sequence[LocalFeatures]) -> Encoded:
        statistics = np.stack([self.mixture.statistics(own.values) for own in features])
        vectors = self.total_variability.vectors(*self.mixture.centred(statistics))
        return Encoded(unit(vectors) @ self.fitted["projection"])

    def backend(self) -> Backend:
        return WriterSVMs(self.gamma)

    def _pieces(self, train: Corpus) -> tuple[np.ndarray, np.ndarray]:
        """The statistics of line-sized pieces of each writer's files, and their writers."""
        by_writer = grouped(train.split("train"), lambda file: file.writer or file.document)
        statistics, writers = [], []
        for writer, files in by_writer.items():
            for file in evenly(files, -(-self.files // len(by_writer))):
                (features,) = self.extract([train.document([file])])
                for piece in np.array_split(features.values, max(1, round(features.amount / _WORDS_PER_PIECE))):
                    statistics.append(self.mixture.statistics(piece))
                    writers.append(writer)
        return np.stack(statistics), np.array(writers)


def discriminants(vectors: np.ndarray, writers: np.ndarray) -> np.ndarray:
    """(rank, rank): whitens the variation within writers (WCCN), and turns to the axes of that between them (LDA).

    Every axis is kept, since the writers that are enrolled later need not be these.
    """
    labels = np.unique(writers, return_inverse=True)[1]
    means = group_means(vectors, labels)
    within, between = (own.T @ own / len(own) for own in (vectors - means[labels], means - means.mean(0)))
    sphere = np.eye(len(within)) * max(np.trace(within) / len(within), 1e-6)
    return eigh(between, (1 - _SHRINKAGE) * within + _SHRINKAGE * sphere)[1][:, ::-1].astype(np.float32)
