"""`gmm_combined`: one mixture for the pen's movement and one for the line's image (after Liwicki, 2011)."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from scribal.encoding.mixture import Background, Mixture
from scribal.formats.ink import Ink
from scribal.methods.base import State
from scribal.methods.mixtures.base import LIMITS, PointMixtureMethod
from scribal.pen.drawing import COLUMN_FEATURES, column_features, drawn

_STROKE_HEIGHT = 16  # pixels


@dataclass
class GmmCombined(PointMixtureMethod):
    """Each point also takes the features of the column of pixels that it lies in."""

    name = "gmm_combined"
    limits: ClassVar = {**LIMITS, "image_weight": (0, 1)}

    components: int = 64
    image_weight: float = 0.3  # the image mixture's share of the score

    def point_features(self, ink: Ink) -> np.ndarray:
        page, pixels = drawn(ink, _STROKE_HEIGHT, pen_width=1)
        return np.hstack([super().point_features(ink), column_features(page)[pixels[:, 0]]])

    def learn(self, files: Sequence[np.ndarray]) -> State:
        movement = self.mixture_of([values[:, :-COLUMN_FEATURES] for values in files])
        image = self.mixture_of([values[:, -COLUMN_FEATURES:] for values in files])
        return asdict(movement) | {f"image_{name}": array for name, array in asdict(image).items()}

    @cached_property
    def background(self) -> Background:
        image = Mixture(self.fitted["image_weights"], self.fitted["image_means"], self.fitted["image_variances"])
        return TwoMixtures(self.mixture, image, self.image_weight)


@dataclass(frozen=True)
class TwoMixtures:
    """One for the first features and one for the rest. Their log likelihood ratios are averaged."""

    first: Mixture
    second: Mixture
    second_weight: float

    def aligned(self, points: np.ndarray) -> np.ndarray:
        first, second = np.split(points, [self.first.means.shape[1]], axis=1)
        return np.hstack([self.first.aligned(first), self.second.aligned(second)])

    def statistics(self, aligned: np.ndarray) -> np.ndarray:
        first, second = np.split(aligned, [sum(self.first.coefficients.shape)], axis=1)
        return np.concatenate([self.first.statistics(first), self.second.statistics(second)])

    def log_ratios(self, statistics: np.ndarray, relevance: float) -> np.ndarray:
        first, second = np.split(statistics, [self.first.coefficients.size], axis=1)
        first, second = self.first.log_ratios(first, relevance), self.second.log_ratios(second, relevance)
        return np.hstack([(1 - self.second_weight) * first, self.second_weight * second])
