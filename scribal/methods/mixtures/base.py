"""What the mixture systems share: point features, a background model, and scoring by likelihood."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from scribal.encoding.mixture import Background, Mixture
from scribal.formats.ink import Ink
from scribal.methods.base import State
from scribal.methods.fitted_pen import FittedPenMethod, sample_of
from scribal.pen.point_features import POINTS_PER_WORD, Strokes, all_features
from scribal.scoring.backends import Backend
from scribal.scoring.likelihood import LikelihoodRatio

_POINTS_PER_COMPONENT = 200  # that the background is fitted on
LIMITS: Mapping[str, tuple[float, float]] = {
    "components": (1, 4096),
    "relevance": (0.01, 10_000),
    "gap": (1, 50),
    "stride": (1, 50),
}


@dataclass
class MixtureMethod(FittedPenMethod):
    limits: ClassVar = LIMITS

    components: int = 128
    relevance: float = 4.0  # points that a background component counts as, when it is adapted to a writer

    def learn(self, files: Sequence[np.ndarray]) -> State:
        return asdict(self.mixture_of(files))

    def mixture_of(self, files: Sequence[np.ndarray]) -> Mixture:
        return Mixture.fitted_on(sample_of(files, _POINTS_PER_COMPONENT * self.components), self.components)

    @cached_property
    def mixture(self) -> Mixture:
        return Mixture(self.fitted["weights"], self.fitted["means"], self.fitted["variances"])

    @property
    def background(self) -> Background:
        return self.mixture

    def coded(self, values: np.ndarray) -> np.ndarray:
        return self.background.aligned(values)

    def vector(self, coded: np.ndarray) -> np.ndarray:
        return self.background.statistics(coded) / max(len(coded), 1)

    def backend(self) -> Backend:
        return LikelihoodRatio(self.background, self.relevance, self.places_per_word)


@dataclass
class PointMixtureMethod(MixtureMethod):
    gap: int = 1  # points on either side, over which speed and direction are taken
    stride: int = 2  # every this many points is used

    def point_features(self, ink: Ink) -> np.ndarray:
        return all_features(Strokes.of(ink), self.gap)

    @property
    def places_per_word(self) -> float:
        return POINTS_PER_WORD / self.stride

    def measure(self, ink: Ink) -> tuple[np.ndarray, np.ndarray]:
        return self.point_features(ink)[:: self.stride], np.arange(0, len(ink.xy), self.stride)
