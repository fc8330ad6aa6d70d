"""`codebook`: how close each point's features lie to their k-means centre (after Venugopal and Sundaram, 2018)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from scribal.formats.ink import Ink
from scribal.methods.base import State
from scribal.methods.dictionaries.closeness import signed_closeness
from scribal.methods.fitted_pen import FittedPenMethod, sample_of
from scribal.pen.point_features import POINTS_PER_WORD, Strokes, seven_features
from scribal.scoring.backends import Backend
from scribal.scoring.svm import GAMMA_LIMITS, WriterSVMs

_POINTS_PER_CENTRE = 500


@dataclass
class Codebook(FittedPenMethod):
    name = "codebook"
    limits: ClassVar = {"centres": (2, 4096), "gap": (1, 50), "gamma": GAMMA_LIMITS}

    centres: int = 50
    gap: int = 2  # points on either side, over which speed and direction are taken
    gamma: float = 1.0  # of the RBF kernel

    @property
    def places_per_word(self) -> float:
        return POINTS_PER_WORD

    def measure(self, ink: Ink) -> tuple[np.ndarray, np.ndarray]:
        return seven_features(Strokes.of(ink), self.gap), np.arange(len(ink.xy))

    def learn(self, files: Sequence[np.ndarray]) -> State:
        from sklearn.cluster import KMeans  # slow to import, and only fitting needs it

        points = sample_of(files, _POINTS_PER_CENTRE * self.centres)
        centres = min(self.centres, len(np.unique(points, axis=0)))
        return {"centres": KMeans(centres, max_iter=30, random_state=0).fit(points).cluster_centers_}

    def coded(self, values: np.ndarray) -> np.ndarray:
        """The nearest centre's number, then the residual from it."""
        centres = self.fitted["centres"]
        nearest = (values @ centres.T - np.square(centres).sum(1) / 2).argmax(1)
        return np.column_stack([nearest.astype(np.float32), values - centres[nearest]])

    def vector(self, coded: np.ndarray) -> np.ndarray:
        return signed_closeness(coded[:, 0].astype(int), coded[:, 1:], len(self.fitted["centres"]))

    def backend(self) -> Backend:
        return WriterSVMs(self.gamma)
