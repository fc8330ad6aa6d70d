"""Back ends: how embeddings are compared. A higher score always means more alike."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.encoding.vectors import blocks, group_means, unit
from scribal.encoding.whitening import Whitener

Writers = Sequence[str] | np.ndarray

# Chosen on the validation writers of IAM and KHATT.
SIZE_BONUS = 0.08  # for writing of the same size in pixels; scans at different resolutions simply go without it
SIZE_SPREAD = 0.12  # of the logarithm of one writer's size
SEPARATION_POWER = 0.25

_HISTOGRAMS_IN_CACHE = 128


class Backend(ABC):
    """Compares embeddings. A subclass gives `pair_scores`, and a writer then scores as their nearest document."""

    known: Embeddings
    writers: list[str]  # sorted: the columns of `scores`
    labels: np.ndarray  # each known document's column

    def fit(self, known: Embeddings, writers: Writers) -> Self:
        """`writers` has a name for each known document."""
        return self.learn(known, writers).enroll(known, writers)

    def learn(self, known: Embeddings, writers: Writers) -> Self:
        """Fit whatever describes writing in general, such as a whitening. A sample of the documents will do."""
        return self

    def state(self) -> dict[str, np.ndarray]:
        """What `learn` has set, for a large gallery to store. With none, it learns again each time it is opened."""
        return {}

    def restored(self, state: dict[str, np.ndarray]) -> Self:
        """The reverse of `state`, in place of `learn`."""
        return self

    def enroll(self, known: Embeddings, writers: Writers) -> Self:
        """Make these the candidates of `scores`."""
        names, self.labels = np.unique(np.asarray(writers), return_inverse=True)
        self.known, self.writers = known, names.tolist()
        return self

    @abstractmethod
    def pair_scores(self, first: Embeddings, second: Embeddings) -> np.ndarray:
        """(first, second), for verification, retrieval and clustering. Neither need be among the known ones."""

    def scores(self, queries: Embeddings) -> np.ndarray:
        """(queries, writers)."""
        return np.concatenate([self._writer_scores(queries[rows]) for rows in blocks(len(queries))])

    def _writer_scores(self, queries: Embeddings) -> np.ndarray:
        return self._by_writer(np.maximum, self.pair_scores(queries, self.known))

    def _by_writer(self, reduce: np.ufunc, values: np.ndarray) -> np.ndarray:
        """(queries, known documents) -> (queries, writers)."""
        order = self.labels.argsort(kind="stable")
        starts = np.searchsorted(self.labels[order], np.arange(len(self.writers)))
        return reduce.reduceat(values[:, order], starts, axis=1)


class ChiSquare(Backend):
    """One less half the chi-square distance between histograms that sum to one: 1 if equal, 0 if disjoint."""

    def pair_scores(self, first: Embeddings, second: Embeddings) -> np.ndarray:
        # 1 - sum((a - b)^2 / (a + b)) / 2 is the sum of the cells' harmonic means, which is 0 where either is empty.
        scores = np.empty((len(first), len(second)), np.float32)
        for columns in blocks(len(second), _HISTOGRAMS_IN_CACHE):
            with np.errstate(divide="ignore"):
                inverses = 1 / np.ascontiguousarray(second.vectors[columns].T, np.float32)
            for row, histogram in enumerate(first.vectors.astype(np.float32, copy=False)):
                filled = np.flatnonzero(histogram > 0)
                sums = inverses[filled]
                sums += 1 / histogram[filled, None]
                scores[row, columns] = 2 * np.reciprocal(sums, out=sums).sum(0)
        return scores


class Cosine(Backend):
    """The cosine to each writer's mean document, for vectors that their method has centred and whitened already."""

    def enroll(self, known: Embeddings, writers: Writers) -> Self:
        super().enroll(known, writers)
        self.means = unit(group_means(self.project(known), self.labels))
        return self

    def project(self, embeddings: Embeddings) -> np.ndarray:
        """The unit vectors whose dot products are the cosines."""
        return unit(embeddings.vectors.astype(np.float32))

    def pair_scores(self, first: Embeddings, second: Embeddings) -> np.ndarray:
        return self.project(first) @ self.project(second).T

    def _writer_scores(self, queries: Embeddings) -> np.ndarray:
        return self.project(queries) @ self.means.T


class WhitenedCosine(Cosine):
    """The cosine after centring and whitening on the known documents, without their labels. Near 0 if unrelated."""

    def learn(self, known: Embeddings, writers: Writers) -> Self:
        self.whitener = Whitener.fitted_on(known.vectors)
        return self

    def state(self) -> dict[str, np.ndarray]:
        return dict(vars(self.whitener))

    def restored(self, state: dict[str, np.ndarray]) -> Self:
        self.whitener = Whitener(state["mean"], state["directions"], state["shrinkage"])
        return self

    def project(self, embeddings: Embeddings) -> np.ndarray:
        return self.whitener(embeddings.vectors)


class AdjustedCosine(WhitenedCosine):
    """The whitened cosine, raised for writing of one size and discounted by `separation`. At most 1.

    A cosine only says that two hands are unusual in the same way; separation says whether they are also close.
    """

    separation_power = SEPARATION_POWER

    def separations(self, first: Embeddings, second: Embeddings) -> np.ndarray:
        return separation(first, second)

    def pair_scores(self, first: Embeddings, second: Embeddings) -> np.ndarray:
        cosines = super().pair_scores(first, second)
        return self.adjusted(cosines, size_likeness(first, second), self.separations(first, second))

    def _writer_scores(self, queries: Embeddings) -> np.ndarray:
        likeness = self._by_writer(np.maximum, size_likeness(queries, self.known))
        least_separation = self._by_writer(np.minimum, self.separations(queries, self.known))
        return self.adjusted(super()._writer_scores(queries), likeness, least_separation)

    def adjusted(self, cosines: np.ndarray, likeness: np.ndarray, separations: np.ndarray) -> np.ndarray:
        return (cosines + SIZE_BONUS * likeness) / (1 + SIZE_BONUS) / separations.clip(1) ** self.separation_power


def size_likeness(first: Embeddings, second: Embeddings) -> np.ndarray:
    """(first, second): 1 for writing of one size, falling to 0; also 0 where a size is unknown."""
    log_ratios = np.log(first.sizes[:, None] / second.sizes)
    return np.nan_to_num(np.exp(-0.5 * (log_ratios / SIZE_SPREAD) ** 2))


def separation(first: Embeddings, second: Embeddings) -> np.ndarray:
    """(first, second): squared distance over what noise explains. It needs no other hands to judge by."""
    a, b = first.vectors.astype(np.float32, copy=False), second.vectors.astype(np.float32, copy=False)
    distances = np.square(a).sum(1)[:, None] + np.square(b).sum(1) - 2 * a @ b.T
    return distances.clip(0) / (first.noises[:, None] + second.noises).clip(1e-9)
