"""The arithmetic of the back end. It needs no torch, so the training-free commands start quickly."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_EIGENVALUE_POWER = 0.4
_MOST_FITTED = 1000


class Whitener:
    """Centres and whitens vectors by some known ones, without their labels. Its results have unit length."""

    def __init__(self, known: np.ndarray) -> None:
        rows = known[:: -(-len(known) // _MOST_FITTED)].astype(np.float32)
        self.mean = rows.mean(0)
        self.directions, self.shrinkage = shrinkage_of(rows - self.mean)

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        whitened = np.empty(vectors.shape, np.float32)
        for rows in blocks(len(vectors)):
            whitened[rows] = unit(shrunk(vectors[rows] - self.mean, self.directions, self.shrinkage))
        return whitened


def matrix_root(moments: np.ndarray) -> np.ndarray:
    """(..., n, n) -> each root's upper triangle, at unit length. A root keeps common shapes from dominating."""
    variances, axes = np.linalg.eigh(moments)
    root = (axes * variances[..., None, :].clip(0) ** _EIGENVALUE_POWER) @ axes.mT
    return unit(root[..., *np.triu_indices(axes.shape[-1])])


def shrinkage_of(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows' principal directions (dimensions, rank), strongest first, and the share to take off along each.

    A few rows say little about weak directions, so variances count only as far as they exceed their mean.
    """
    few = len(centred) < centred.shape[1]
    variances, axes = np.linalg.eigh((centred @ centred.T if few else centred.T @ centred).astype(np.float64))
    strong = np.flatnonzero(variances > max(1e-5 * variances[-1], 1e-12))[::-1]
    variances, axes = variances[strong], axes[:, strong]
    directions = centred.T @ (axes / np.sqrt(variances)).astype(np.float32) if few else axes.astype(np.float32)
    return directions, (1 - (1 + variances * len(variances) / max(variances.sum(), 1e-12)) ** -0.5).astype(np.float32)


def shrunk(centred: Any, directions: Any, shrinkage: Any) -> Any:
    """Applies `shrinkage_of`, to arrays or tensors."""
    return centred - (centred @ directions * shrinkage) @ directions.T


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def group_means(vectors: np.ndarray, groups: Sequence[Any] | np.ndarray) -> np.ndarray:
    """One row for each group, in sorted order."""
    order = np.argsort(groups, kind="stable")
    starts = np.unique(np.asarray(groups)[order], return_index=True)[1]
    return np.stack([vectors[rows].mean(0) for rows in np.split(order, starts[1:])])


def blocks(count: int, size: int = 1000) -> list[slice]:
    """For work on many rows whose temporaries should stay small."""
    return [slice(start, start + size) for start in range(0, count, size)]
