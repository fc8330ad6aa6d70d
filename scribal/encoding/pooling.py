"""From many local features to one vector, by statistics that add up over regions, files and documents."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from scribal.encoding.vectors import unit

# Under the square root of bilinear pooling. Chosen on the validation writers of IAM, KHATT and IAM-OnDB.
EIGENVALUE_POWER = 0.4


class Pooling(Protocol):
    def statistics(self, values: np.ndarray) -> np.ndarray:
        """Of some local features. Those of two sets add up to those of both."""

    def vector(self, statistics: np.ndarray) -> np.ndarray:
        """(dimensions,); zero if there were no features."""


@dataclass(frozen=True)
class Histogram:
    """The share of the features in each of `cells`. A feature's values are the numbers of the cells that it is in."""

    cells: int

    def statistics(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(values.ravel(), minlength=self.cells)

    def vector(self, statistics: np.ndarray) -> np.ndarray:
        return statistics / max(statistics.sum(), 1)


class Mean:
    """The features' mean, at unit length."""

    def statistics(self, values: np.ndarray) -> np.ndarray:
        return values.sum(0)

    def vector(self, statistics: np.ndarray) -> np.ndarray:
        return unit(statistics)


class Covariance:
    """Second-order pooling: a root of the features' covariance matrix.

    Unlike VLAD it needs no codebook, so a gallery can grow from nothing.
    """

    def statistics(self, values: np.ndarray) -> np.ndarray:
        """The second moments of the features with a 1 appended, which hold their count and their sum too."""
        count, dimensions = values.shape
        mean = values.sum(0) / max(count, 1)
        centred = values - mean  # products in float32 are quick, and precise enough once centred
        extended_mean = np.append(mean, 1).astype(np.float64)
        moments = count * np.outer(extended_mean, extended_mean)
        moments[:dimensions, :dimensions] += centred.T @ centred
        return moments

    def vector(self, statistics: np.ndarray) -> np.ndarray:
        count, total = statistics[-1, -1], statistics[-1, :-1]
        return matrix_root(statistics[:-1, :-1] - np.outer(total, total) / max(count, 1))


def matrix_root(moments: np.ndarray) -> np.ndarray:
    """(..., n, n) -> each root's upper triangle, at unit length. A root keeps common shapes from dominating."""
    variances, axes = np.linalg.eigh(moments)
    root = (axes * variances[..., None, :].clip(0) ** EIGENVALUE_POWER) @ axes.mT
    rows, columns = np.triu_indices(axes.shape[-1])
    return unit(root[..., rows, columns])
