"""`hmm`: one adapted ergodic hidden Markov model for each writer (after Wu, 2017)."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from scribal.corpora.manifest import evenly
from scribal.encoding.markov import HiddenMarkov
from scribal.encoding.mixture import Background
from scribal.methods.base import State
from scribal.methods.mixtures.base import LIMITS, PointMixtureMethod

_MOST_SEQUENCES = 300


@dataclass
class Hmm(PointMixtureMethod):
    name = "hmm"
    limits: ClassVar = {**LIMITS, "states": (1, 32)}

    components: int = 125  # in all the states together
    states: int = 5

    def learn(self, files: Sequence[np.ndarray]) -> State:
        model = HiddenMarkov.fitted_on(evenly(files, _MOST_SEQUENCES), self.mixture_of(files), self.states)
        return asdict(model.emissions) | {"transitions": model.transitions}

    @cached_property
    def background(self) -> Background:
        return HiddenMarkov(self.fitted["transitions"], self.mixture)
