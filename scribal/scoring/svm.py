"""One support vector machine for each writer, against all the others."""

from collections.abc import Callable, Iterator
from typing import Self

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.encoding.vectors import group_means, unit
from scribal.scoring.backends import Backend, Writers

GAMMA_LIMITS = (1e-4, 100)
_COST = 100.0  # of a margin violation; a writer's few documents must all count
Weighting = Callable[[np.ndarray], np.ndarray]  # the writers' mean vectors -> their weights for each dimension


class WriterSVMs(Backend):
    """With an RBF kernel on centred vectors at unit length. A score is an SVM's decision value.

    The SVMs see only the `seen` dimensions. A `weighting` scales those, with one row for all writers or one for each.
    """

    def __init__(self, gamma: float, weighting: Weighting | None = None, seen: slice = slice(None)) -> None:
        self.gamma, self.weighting, self.seen = gamma, weighting, seen

    def learn(self, known: Embeddings, writers: Writers) -> Self:
        self.mean = known.vectors[:, self.seen].astype(np.float32).mean(0) * (len(known) > 1)
        return self

    def enroll(self, known: Embeddings, writers: Writers) -> Self:
        super().enroll(known, writers)
        self.centred = self._centred(known)
        weights = self.weighting(group_means(known.vectors, self.labels)) if self.weighting else np.ones((1, 1))
        self.weights = weights.astype(np.float32)
        self.duals = np.zeros((len(self.writers), len(known)), np.float32)
        self.offsets = np.zeros(len(self.writers), np.float32)
        for own_weights, group in self._groups():
            kernel = self._kernel(self.centred * own_weights, self.centred * own_weights).astype(np.float64)
            for writer in group:
                self._train(writer, kernel)
        return self

    def pair_scores(self, first: Embeddings, second: Embeddings) -> np.ndarray:
        """The kernel, on the scale of decision values: an SVM needs more than one pair."""
        return 2 * self._kernel(self._centred(first), self._centred(second)) - 1

    def _writer_scores(self, queries: Embeddings) -> np.ndarray:
        centred, columns = self._centred(queries), []
        for weights, group in self._groups():
            support = np.flatnonzero(self.duals[group].any(0))
            kernel = self._kernel(centred * weights, self.centred[support] * weights)
            columns.append(kernel @ self.duals[np.ix_(group, support)].T)
        return np.hstack(columns) + self.offsets

    def _groups(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each row of weights, and the writers whose SVMs use it."""
        return zip(self.weights, np.split(np.arange(len(self.writers)), len(self.weights)), strict=True)

    def _centred(self, embeddings: Embeddings) -> np.ndarray:
        return embeddings.vectors[:, self.seen] - self.mean

    def _train(self, writer: int, kernel: np.ndarray) -> None:
        from sklearn.svm import SVC  # slow to import

        own = self.labels == writer
        if own.all():  # with nobody to be told from, the mean of `pair_scores`
            self.duals[writer], self.offsets[writer] = 2 / len(own), -1
            return
        machine = SVC(C=_COST, kernel="precomputed").fit(kernel, own)
        self.duals[writer, machine.support_], self.offsets[writer] = machine.dual_coef_[0], machine.intercept_[0]

    def _kernel(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.exp(2 * self.gamma * (unit(first) @ unit(second).T - 1))
