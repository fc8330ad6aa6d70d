"""The total variability model, which explains a mixture's statistics by one short vector (Dehak and others, 2011)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from scribal.encoding.vectors import blocks


@dataclass(frozen=True)
class TotalVariability:
    """Counts are (n, components, 1) and residuals (n, components, features), as `Mixture.centred` gives them."""

    loadings: np.ndarray  # (components, features, rank): how a vector moves each mean, in standard deviations

    @classmethod
    def fitted_on(cls, counts: np.ndarray, residuals: np.ndarray, rank: int, passes: int) -> Self:
        """By EM, from the principal directions of the adapted means."""
        from sklearn.utils.extmath import randomized_svd  # slow to import, and only fitting needs it

        shifts = (residuals / (counts + 1)).reshape(len(counts), -1)
        _, strengths, directions = randomized_svd(shifts, min(rank, *shifts.shape), n_iter=2, random_state=0)
        loadings = directions.T * strengths / len(shifts) ** 0.5
        model = cls(loadings.reshape(*residuals.shape[1:], -1))
        for _ in range(passes):
            model = model.improved(counts, residuals)
        return model

    def vectors(self, counts: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """(n, rank): the i-vectors, which are the posterior means."""
        return np.linalg.solve(self._precisions(counts), self._projected(residuals))[..., 0]

    def improved(self, counts: np.ndarray, residuals: np.ndarray) -> Self:
        """One step of EM."""
        components, features, rank = self.loadings.shape
        second = np.zeros((components, rank * rank), np.float32)
        cross = np.zeros((components * features, rank), np.float32)
        for rows in blocks(len(counts), 250):
            covariances = np.linalg.inv(self._precisions(counts[rows]))
            means = covariances @ self._projected(residuals[rows])
            second += counts[rows, :, 0].T @ (covariances + means * means.mT).reshape(len(means), -1)
            cross += residuals[rows].reshape(len(means), -1).T @ means[..., 0]
        unused = 1e-3 * np.eye(rank, dtype=np.float32)  # keeps a component with no points solvable
        solved = np.linalg.solve(second.reshape(-1, rank, rank) + unused, cross.reshape(self.loadings.shape).mT)
        return type(self)(np.ascontiguousarray(solved.mT))

    def _precisions(self, counts: np.ndarray) -> np.ndarray:
        rank = self.loadings.shape[-1]
        return (counts[..., 0] @ self._products).reshape(-1, rank, rank) + np.eye(rank, dtype=np.float32)

    def _projected(self, residuals: np.ndarray) -> np.ndarray:
        return (residuals.reshape(len(residuals), -1) @ self.loadings.reshape(-1, self.loadings.shape[-1]))[..., None]

    @cached_property
    def _products(self) -> np.ndarray:
        return (self.loadings.mT @ self.loadings).reshape(len(self.loadings), -1)
