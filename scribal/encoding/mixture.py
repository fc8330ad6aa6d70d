"""Gaussian mixtures as background models, and their adaptation to a writer (Reynolds, Quatieri and Dunn, 2000).

A diagonal Gaussian's log density is linear in a point's `moments`. So once points are shared among the background's
components, their likelihood under any adapted mixture is one dot product with their summed moments.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np

VARIANCE_FLOOR = 0.02  # of standardised features
_EM_STEPS = 12
_FEWEST_POINTS = 10  # for each component
_LEAST_LOG_SHARE = -30  # smaller posteriors would become denormal numbers, which are slow


class Background(Protocol):
    """A model of everyone's writing that can be adapted to one writer's."""

    def aligned(self, points: np.ndarray) -> np.ndarray:
        """A row for each point, with how the model's parts share it."""

    def statistics(self, aligned: np.ndarray) -> np.ndarray:
        """(dimensions,) of some `aligned` rows. They add up."""

    def log_ratios(self, statistics: np.ndarray, relevance: float) -> np.ndarray:
        """(writers, dimensions) -> the same: what turns a query's statistics into its log likelihood ratio."""


@dataclass(frozen=True)
class Mixture:
    """With diagonal covariances. The arrays may have a leading axis, for the mixtures of several writers."""

    weights: np.ndarray  # (components,)
    means: np.ndarray  # (components, features)
    variances: np.ndarray

    @classmethod
    def fitted_on(cls, points: np.ndarray, components: int) -> Self:
        """By EM, with fewer components if the points are too few."""
        from sklearn.exceptions import ConvergenceWarning  # slow to import, and only fitting needs it
        from sklearn.mixture import GaussianMixture

        components = max(1, min(components, len(points) // _FEWEST_POINTS))
        fitted = GaussianMixture(
            components,
            covariance_type="diag",
            reg_covar=VARIANCE_FLOOR,
            max_iter=_EM_STEPS,
            init_params="random_from_data",
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted.fit(points)
        return cls(*(array.astype(np.float32) for array in (fitted.weights_, fitted.means_, fitted.covariances_)))

    @cached_property
    def coefficients(self) -> np.ndarray:
        """(components, moments): times a point's `moments`, the log of each weight times its density."""
        precisions = 1 / self.variances
        offsets = np.log(self.weights) - (self.means**2 * precisions + np.log(2 * np.pi * self.variances)).sum(-1) / 2
        return np.concatenate([offsets[..., None], self.means * precisions, -precisions / 2], -1)

    def relative_densities(self, point_moments: np.ndarray) -> np.ndarray:
        """(components, points): each weight times its density, over the largest of them at that point."""
        logs = self.coefficients @ point_moments.T
        logs -= logs.max(0)
        return np.exp(np.maximum(logs, _LEAST_LOG_SHARE, out=logs), out=logs)

    def aligned(self, points: np.ndarray) -> np.ndarray:
        """(points, components + moments): the posteriors, then the moments."""
        point_moments = moments(points)
        posteriors = self.relative_densities(point_moments)
        posteriors /= posteriors.sum(0)
        return np.hstack([posteriors.T, point_moments])

    def statistics(self, aligned: np.ndarray) -> np.ndarray:
        """Baum and Welch's: each component's count, sums and sums of squares."""
        posteriors, point_moments = np.split(aligned, [len(self.weights)], axis=1)
        return (posteriors.T @ point_moments).ravel()

    def unpacked(self, statistics: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The counts (..., components, 1), the sums and the sums of squares (..., components, features)."""
        table = statistics.reshape(*statistics.shape[:-1], *self.coefficients.shape)
        counts, sums, squares = np.split(table, [1, 1 + self.means.shape[-1]], axis=-1)
        return counts, sums, squares

    def centred(self, statistics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The counts, and the sums of the points' residuals in each component's standard deviations."""
        counts, sums, _ = self.unpacked(statistics)
        return counts, (sums - counts * self.means) / np.sqrt(self.variances)

    def adapted(self, statistics: np.ndarray, relevance: float) -> Self:
        """Maximum a posteriori: each component's own parameters count as much as `relevance` points."""
        counts, sums, squares = self.unpacked(statistics)
        totals = counts + relevance
        means = (sums + relevance * self.means) / totals
        variances = (squares + VARIANCE_FLOOR * counts + relevance * (self.variances + self.means**2)) / totals
        weights = counts[..., 0] + relevance * len(self.weights) * self.weights
        return type(self)(weights / weights.sum(-1, keepdims=True), means, (variances - means**2).clip(VARIANCE_FLOOR))

    def log_ratios(self, statistics: np.ndarray, relevance: float) -> np.ndarray:
        return (self.adapted(statistics, relevance).coefficients - self.coefficients).reshape(statistics.shape)


def moments(points: np.ndarray) -> np.ndarray:
    """(points, features) -> 1, the features and their squares."""
    return np.hstack([np.ones((len(points), 1), points.dtype), points, points * points])
