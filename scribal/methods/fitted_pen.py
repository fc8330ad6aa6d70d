"""The base of the classic pen systems: measure small places of each file, then code them with a fitted model."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from scribal.corpora.corpus import Corpus
from scribal.corpora.document import Document, as_ink
from scribal.corpora.manifest import evenly
from scribal.encoding.features import LocalFeatures
from scribal.errors import ScribalError
from scribal.formats.ink import Ink
from scribal.methods.base import Encoded, Method, State

_MOST_FILES = 600  # that a model is fitted on, taken evenly from the training split
_FEWEST_PLACES = 10
_FURTHEST = 5  # standard deviations; a tablet's glitches lie beyond


class FittedPenMethod(Method[LocalFeatures]):
    kind = "pen"
    separable = True
    standardises: ClassVar[bool] = True

    fitted: State  # all that `fit` has set

    @property
    @abstractmethod
    def places_per_word(self) -> float:
        """How many rows `measure` gives for a short word."""

    @abstractmethod
    def measure(self, ink: Ink) -> tuple[np.ndarray, np.ndarray]:
        """(places, features), and the number of the point at each place."""

    @abstractmethod
    def learn(self, files: Sequence[np.ndarray]) -> State:
        """The model's arrays, from the `standardised` features of some training files."""

    @abstractmethod
    def coded(self, values: np.ndarray) -> np.ndarray:
        """One file's `standardised` features as the model describes them, a row for each."""

    @abstractmethod
    def vector(self, coded: np.ndarray) -> np.ndarray:
        """Of any number of `coded` rows."""

    def fit(self, train: Corpus) -> None:
        files = [self.measure(as_ink(train.read(file)))[0] for file in evenly(train.split("train"), _MOST_FILES)]
        if sum(map(len, files)) < _FEWEST_PLACES:
            raise ScribalError(f"The train split has too little writing to fit {self.name} on. Give it more files.")
        self.fitted = {}
        if self.standardises:
            values = np.concatenate(files)
            self.fitted = {"centre": values.mean(0), "spread": np.where(np.ptp(values, axis=0), values.std(0), 1)}
        self.fitted |= self.learn([self.standardised(values) for values in files])

    def standardised(self, values: np.ndarray) -> np.ndarray:
        if self.standardises:
            values = ((values - self.fitted["centre"]) / self.fitted["spread"]).clip(-_FURTHEST, _FURTHEST)
        return values.astype(np.float32)

    def extract(self, documents: Sequence[Document]) -> list[LocalFeatures]:
        return [LocalFeatures.joined([self._of_file(as_ink(part)) for part in own.parts]) for own in documents]

    def encode(self, features: Sequence[LocalFeatures]) -> Encoded:
        return Encoded(np.stack([self.vector(own.values) for own in features]))

    def state(self) -> State:
        return {name: np.ascontiguousarray(array) for name, array in self.fitted.items()}

    def load_state(self, state: State) -> None:
        self.fitted = state
        self.embed([[Ink(np.zeros((1, 2)), None, np.ones(1, bool))]])  # fails if the arrays do not fit the settings

    def _of_file(self, ink: Ink) -> LocalFeatures:
        values, points = self.measure(ink)
        coded = self.coded(self.standardised(values))
        return LocalFeatures.along([ink], coded, points, len(values) / self.places_per_word)


def sample_of(files: Sequence[np.ndarray], most: int) -> np.ndarray:
    """At most this many of all the files' rows, the same ones each time."""
    return np.random.default_rng(0).permutation(np.concatenate(files))[:most]
