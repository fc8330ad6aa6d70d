"""Whitening for fewer vectors than dimensions."""

import numpy as np


def shrinkage_of(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows' principal directions (dimensions, rank), strongest first, and the share to take off along each.

    So few rows say little about weak directions, so variances count only as far as they exceed their mean.
    """
    variances, mixtures = np.linalg.eigh((centred @ centred.T).astype(np.float64))
    strong = np.flatnonzero(variances > max(1e-5 * variances[-1], 1e-12))[::-1]
    variances = variances[strong]
    directions = centred.T @ (mixtures[:, strong] / np.sqrt(variances)).astype(np.float32)
    return directions, (1 - (1 + variances * len(variances) / max(variances.sum(), 1e-12)) ** -0.5).astype(np.float32)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
