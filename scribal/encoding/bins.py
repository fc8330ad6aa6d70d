"""From measurements to the cells of a histogram."""

import numpy as np

# Of a bin. Steps between pixels often lie exactly between two bins; this decides those alike on every processor.
_NUDGE = 1e-4


def direction_bins(vectors: np.ndarray, count: int) -> np.ndarray:
    """(n, 2) -> the nearest of `count` directions around the circle. The first points along x."""
    x, y = vectors.T.astype(np.float32)
    turns = np.arctan2(y, x) / (2 * np.pi)
    return np.rint(turns * count + _NUDGE).astype(int) % count


def range_bins(values: np.ndarray, low: float, high: float, count: int) -> np.ndarray:
    """Which of `count` equal bins from `low` to `high` each value is in. The outer bins take what lies beyond."""
    return ((values - low) * (count / (high - low)) + _NUDGE).clip(0, count - 1).astype(int)


def unordered_pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One cell for each two bins, whichever comes first. Of n bins there are n (n + 1) / 2 such cells."""
    low, high = np.minimum(first, second), np.maximum(first, second)
    return high * (high + 1) // 2 + low
