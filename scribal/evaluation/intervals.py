"""95% intervals from a bootstrap over writers: one writer's items succeed and fail together."""

import numpy as np

from scribal.evaluation.metrics import equal_error_rate, error_rates, thresholds_at

RESAMPLES = 1000
_MOST_THRESHOLDS = 1000


def mean_interval(values: np.ndarray, writers: np.ndarray) -> np.ndarray:
    """For the mean of one value an item."""
    owners = np.unique(writers, return_inverse=True)[1]
    draws = _draws(owners.max() + 1)
    return _ends(draws @ np.bincount(owners, values) / (draws @ np.bincount(owners)))


def equal_error_interval(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The questioned items' writers are resampled, and the candidates stay."""
    genuine = np.sort(scores[np.arange(len(truth)), truth])
    thresholds = thresholds_at(genuine[:: len(genuine) // _MOST_THRESHOLDS + 1])
    writers, counts = np.unique(truth, return_counts=True)
    rates = np.stack([error_rates(scores[truth == writer], truth[truth == writer], thresholds) for writer in writers])
    weights = _draws(len(writers)) * counts
    resampled = np.tensordot(weights / weights.sum(1, keepdims=True), rates, 1)
    return _ends(np.array([equal_error_rate(curve) for curve in resampled]))


def _draws(writers: int) -> np.ndarray:
    """(RESAMPLES, writers): how often each is drawn."""
    return np.random.default_rng(0).multinomial(writers, np.full(writers, 1 / writers), RESAMPLES).astype(float)


def _ends(values: np.ndarray) -> np.ndarray:
    return np.quantile(values, [0.025, 0.975])
