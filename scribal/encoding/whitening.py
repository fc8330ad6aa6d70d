"""PCA whitening with shrinkage. It needs no torch, so the training-free commands start quickly."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from scribal.encoding.vectors import blocks, unit

_MOST_FITTED = 1000  # rows; the cost grows with their cube


@dataclass(frozen=True)
class Whitener:
    """Centres vectors, shrinks the directions in which some known ones vary most, and gives them unit length."""

    mean: np.ndarray  # (dimensions,)
    directions: np.ndarray  # (dimensions, rank)
    shrinkage: np.ndarray  # (rank,) the share to take off along each

    @classmethod
    def fitted_on(cls, known: np.ndarray) -> Self:
        """It uses no labels."""
        rows = known[:: math.ceil(len(known) / _MOST_FITTED)].astype(np.float32)
        mean = rows.mean(0)
        return cls(mean, *shrinkage_of(rows - mean))

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        whitened = np.empty(vectors.shape, np.float32)
        for rows in blocks(len(vectors)):
            whitened[rows] = unit(shrunk(vectors[rows] - self.mean, self.directions, self.shrinkage))
        return whitened


def shrinkage_of(deviations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows' principal directions (dimensions, rank), strongest first, and the share to take off along each.

    A few rows say little about weak directions, so variances count only as far as they exceed their mean.
    """
    few_rows = len(deviations) < deviations.shape[1]  # then their Gram matrix is the smaller problem
    products = deviations @ deviations.T if few_rows else deviations.T @ deviations
    variances, axes = np.linalg.eigh(products.astype(np.float64))
    strong = np.flatnonzero(variances > max(1e-5 * variances[-1], 1e-12))[::-1]
    variances, axes = variances[strong], axes[:, strong]
    directions = deviations.T @ (axes / np.sqrt(variances)).astype(np.float32) if few_rows else axes.astype(np.float32)
    relative_variances = variances * len(variances) / max(variances.sum(), 1e-12)
    return directions, (1 - (1 + relative_variances) ** -0.5).astype(np.float32)


def shrunk(centred: Any, directions: Any, shrinkage: Any) -> Any:
    """Applies `shrinkage_of`, to arrays or tensors."""
    return centred - (centred @ directions * shrinkage) @ directions.T
