"""`shape_primitives`: pairs of successive headings shortlist the writers, and speed decides (after Li, 2009)."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from scribal.corpora.document import Document, as_ink
from scribal.encoding.bins import direction_bins
from scribal.encoding.embeddings import Embeddings
from scribal.encoding.features import LocalFeatures
from scribal.encoding.pooling import Pooling
from scribal.encoding.vectors import group_means
from scribal.formats.ink import Ink
from scribal.methods.local import LocalMethod
from scribal.pen.point_features import POINTS_PER_WORD, Strokes
from scribal.scoring.backends import Backend, ChiSquare, Writers

_LEAST_VARIANCE = 0.01  # of the logarithm of speed


@dataclass
class ShapePrimitives(LocalMethod):
    name = "shape_primitives"
    kind = "pen"
    separable = True
    limits: ClassVar = {"directions": (2, 64), "gap": (1, 50), "shortlist": (1, 10**6), "speed_weight": (0, 100)}

    directions: int = 16  # bins around the circle
    gap: int = 1  # points in each of a primitive's two legs
    shortlist: int = 10  # writers
    speed_weight: float = 0.3  # of the likeness of speeds, against that of shapes

    def local_features(self, document: Document) -> LocalFeatures:
        return LocalFeatures.joined([self._of_file(as_ink(part)) for part in document.parts])

    def pooling(self) -> Pooling:
        return ShapesAndSpeeds(self.directions)

    def backend(self) -> Backend:
        return ShapesThenSpeeds(self.directions**2, self.shortlist, self.speed_weight)

    def _of_file(self, ink: Ink) -> LocalFeatures:
        """Each primitive's two headings and the logarithm of its speed."""
        legs = np.array(Strokes.of(ink).legs(self.gap))
        points = np.flatnonzero(legs.all(0))
        legs = legs[:, points]
        headings = [direction_bins(np.column_stack([leg.real, leg.imag]), self.directions) for leg in legs]
        values = np.column_stack([*headings, np.log(np.abs(legs).sum(0))])
        return LocalFeatures.along([ink], values, points, len(points) / POINTS_PER_WORD)


@dataclass(frozen=True)
class ShapesAndSpeeds:
    """The share of each pair of headings; then, for each angle between them, its share and two moments of speed."""

    directions: int

    def statistics(self, values: np.ndarray) -> np.ndarray:
        (before, after), speeds = values[:, :2].astype(int).T, values[:, 2]
        shapes = np.bincount(before * self.directions + after, minlength=self.directions**2)
        turns = (after - before) % self.directions
        return np.concatenate([shapes, *(np.bincount(turns, speeds**power, self.directions) for power in range(3))])

    def vector(self, statistics: np.ndarray) -> np.ndarray:
        return statistics / max(statistics[: self.directions**2].sum(), 1)


class ShapesThenSpeeds(Backend):
    """Chi-square on the shapes. The best few then gain by how far their Gaussians of speed overlap the query's."""

    def __init__(self, shapes: int, shortlist: int, speed_weight: float) -> None:
        self.shapes, self.shortlist, self.speed_weight = shapes, shortlist, speed_weight

    def enroll(self, known: Embeddings, writers: Writers) -> Self:
        super().enroll(known, writers)
        firsts = np.unique(self.labels, return_index=True)[1]
        self.templates = replace(known[firsts], vectors=group_means(known.vectors, self.labels))
        return self

    def pair_scores(self, first: Embeddings, second: Embeddings) -> np.ndarray:
        return self._shape_scores(first, second) + self.speed_weight * self._speed_scores(first, second)

    def _writer_scores(self, queries: Embeddings) -> np.ndarray:
        scores = self._shape_scores(queries, self.templates)
        is_shortlisted = scores >= np.sort(scores)[:, -self.shortlist :][:, :1]
        return scores + is_shortlisted * self.speed_weight * self._speed_scores(queries, self.templates)

    def _shape_scores(self, first: Embeddings, second: Embeddings) -> np.ndarray:
        return ChiSquare().pair_scores(
            *(replace(own, vectors=own.vectors[:, : self.shapes]) for own in (first, second))
        )

    def _speed_scores(self, first: Embeddings, second: Embeddings) -> np.ndarray:
        """Bhattacharyya's coefficient of the joint distributions of angle and speed, from 0 to 1."""
        scores = np.zeros((len(first), len(second)), np.float32)
        for ours, theirs in zip(self._gaussians(first), self._gaussians(second), strict=True):
            (share, mean, variance), (other_share, other_mean, other_variance) = ours[..., None], theirs
            both = variance + other_variance
            heights = np.sqrt(2 * share * np.sqrt(variance) * (other_share * np.sqrt(other_variance)) / both)
            scores += heights * np.exp(-np.square(mean - other_mean) / (4 * both))
        return scores

    def _gaussians(self, embeddings: Embeddings) -> np.ndarray:
        """(angles, 3, n): each angle's share, and the mean and variance of its speeds."""
        shares, sums, squares = np.split(embeddings.vectors[:, self.shapes :].T.astype(np.float32), 3)
        means = sums / shares.clip(1e-9)
        return np.stack([shares, means, (squares / shares.clip(1e-9) - means**2).clip(_LEAST_VARIANCE)], axis=1)
