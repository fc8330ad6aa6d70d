"""`gmm`, `gmm_ubm` and `gmm_strokes`: one adapted mixture for each writer, over three sets of features."""

from dataclasses import dataclass

import numpy as np

from scribal.formats.ink import Ink
from scribal.methods.mixtures.base import MixtureMethod, PointMixtureMethod
from scribal.pen.point_features import Strokes, basic_features
from scribal.pen.stroke_features import STROKES_PER_WORD, stroke_features


class Gmm(PointMixtureMethod):
    """Speed, heading and turn at each point (after Schlapbach, 2008)."""

    name = "gmm"

    def point_features(self, ink: Ink) -> np.ndarray:
        return basic_features(Strokes.of(ink), self.gap)


class GmmUbm(PointMixtureMethod):
    """All 26 features of each point (after Schlapbach, 2008)."""

    name = "gmm_ubm"


@dataclass
class GmmStrokes(MixtureMethod):
    """The features of whole strokes (after Liwicki, 2006)."""

    name = "gmm_strokes"

    components: int = 32

    @property
    def places_per_word(self) -> float:
        return STROKES_PER_WORD

    def measure(self, ink: Ink) -> tuple[np.ndarray, np.ndarray]:
        return stroke_features(ink)
