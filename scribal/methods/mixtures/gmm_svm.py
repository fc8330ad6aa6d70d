"""`gmm_svm`: residuals from a mixture's components, and SVMs with each writer's weights (after Venugopal, 2019)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from scribal.formats.ink import Ink
from scribal.methods.mixtures.base import LIMITS, PointMixtureMethod
from scribal.pen.point_features import Strokes, seven_features
from scribal.scoring.backends import Backend
from scribal.scoring.svm import GAMMA_LIMITS, WriterSVMs


@dataclass
class GmmSvm(PointMixtureMethod):
    """For each component, a vector has the root of its share of the points and their mean residual."""

    name = "gmm_svm"
    limits: ClassVar = {**LIMITS, "gamma": GAMMA_LIMITS}

    components: int = 64
    gamma: float = 0.25  # of the RBF kernel

    def point_features(self, ink: Ink) -> np.ndarray:
        return seven_features(Strokes.of(ink), self.gap)

    def vector(self, coded: np.ndarray) -> np.ndarray:
        counts, residuals = self.mixture.centred(self.mixture.statistics(coded))
        shares = counts / max(len(coded), 1)
        return (np.hstack([np.ones_like(counts), residuals / (counts + self.relevance)]) * np.sqrt(shares)).ravel()

    def backend(self) -> Backend:
        return WriterSVMs(self.gamma, weighting=self.occupancy_weights)

    def occupancy_weights(self, writer_means: np.ndarray) -> np.ndarray:
        """A component counts for a writer as far as they use it more than others do."""
        table = writer_means.reshape(len(writer_means), len(self.mixture.weights), -1)
        return (table[..., 0] / np.sqrt(self.mixture.weights)).repeat(table.shape[2], axis=1)
