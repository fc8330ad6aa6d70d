"""The pooling of `codebook` and `sparse_descriptors`."""

import numpy as np
from scipy.sparse import csc_array


def signed_closeness(owners: np.ndarray, residuals: np.ndarray, count: int) -> np.ndarray:
    """From residuals (n, features) and which of `count` prototypes each is left by: (count * 2 * features,).

    Each residual adds 1 / (1 + its size) to its prototype, sign and feature. Each sign and feature then sums to one.
    """
    closeness = 1 / (1 + np.abs(residuals))
    above = closeness * (residuals >= 0)
    members = csc_array((np.ones(len(owners), np.float32), owners, np.arange(len(owners) + 1)), (count, len(owners)))
    totals = np.hstack([members @ above, members @ (closeness - above)])
    return (totals / totals.sum(0).clip(1e-12)).ravel()
