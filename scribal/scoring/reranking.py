"""Re-ranking by shared neighbours. It reads a whole collection at once, so it is never used for ratios."""

import numpy as np

from scribal.encoding.vectors import unit


def reranked(scores: np.ndarray, neighbours: int = 1, sharpness: float = 2.0) -> np.ndarray:
    """(n, n) scores within a collection -> the same shape, by similarity-graph re-ranking.

    Each document is described by how it scores against all others, and that profile is averaged with those of its
    nearest `neighbours`, each as far as the two are mutual. The defaults were chosen on ICDAR 2013's experimental set.
    """
    count = len(scores)
    if count <= neighbours + 1:
        return scores
    others = np.where(np.eye(count, dtype=bool), np.nan, scores)
    standard = (others - np.nanmean(others, 1, keepdims=True)) / np.nanstd(others, 1, keepdims=True).clip(1e-9)
    standard = np.nan_to_num((standard + standard.T) / 2, nan=-np.inf)
    best = standard.max(1, keepdims=True).clip(1e-9)
    profiles = (standard.clip(0) / best) ** sharpness + np.eye(count)
    nearest = np.argpartition(-standard, neighbours, axis=1)[:, :neighbours]
    mutual = np.take_along_axis(profiles * profiles.T, nearest, 1) ** (1 / sharpness)
    smoothed = profiles.copy()
    for column in range(neighbours):
        smoothed += mutual[:, column, None] * profiles[nearest[:, column]]
    smoothed = unit(smoothed).astype(np.float32)
    return smoothed @ smoothed.T
