"""Arithmetic on rows of vectors."""

from collections.abc import Sequence

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each at unit length; a zero vector stays zero."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def group_means(vectors: np.ndarray, groups: Sequence[object] | np.ndarray) -> np.ndarray:
    """One row for each group, in sorted order."""
    labels = np.asarray(groups)
    order = np.argsort(labels, kind="stable")
    starts = np.unique(labels[order], return_index=True)[1]
    return np.stack([vectors[rows].mean(0) for rows in np.split(order, starts[1:])])


def blocks(count: int, size: int = 1000) -> list[slice]:
    """Slices for work on many rows whose temporaries should stay small."""
    return [slice(start, start + size) for start in range(0, count, size)]
