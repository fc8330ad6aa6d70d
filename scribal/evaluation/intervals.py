"""95% intervals and paired tests that resample writers: one writer's items succeed and fail together."""

import numpy as np
from scipy.special import betaincinv

from scribal.evaluation.metrics import equal_error_rate, error_rates, thresholds_at

RESAMPLES = 1000
_TAIL = 0.025
_MOST_THRESHOLDS = 1000
_SIGN_FLIPS = 10_000


def mean_with_interval(name: str, values: np.ndarray, writers: np.ndarray) -> dict[str, float]:
    """The mean of one rate for each item, with its interval as `_low` and `_high`."""
    low, high = mean_interval(values, writers)
    return {name: float(values.mean()), f"{name}_low": low, f"{name}_high": high}


def mean_interval(values: np.ndarray, writers: np.ndarray) -> tuple[float, float]:
    """For rights and wrongs, the exact interval at the effective number of items (Korn and Graubard, 1998).

    With few errors a bootstrap is too narrow, and with none it has no width at all. Other values get one.
    """
    labels = np.unique(writers, return_inverse=True)[1]
    totals, counts = np.bincount(labels, values), np.bincount(labels)
    if not np.isin(values, (0, 1)).all():
        draws = _draws(len(counts))
        return _ends(draws @ totals / (draws @ counts))
    rate, effective_count = float(values.mean()), float(len(values))
    if variance := np.square(totals - rate * counts).sum() / len(values) ** 2:
        effective_count = min(effective_count, rate * (1 - rate) / variance)
    return exact_interval(rate * effective_count, effective_count)


def exact_interval(successes: float, trials: float) -> tuple[float, float]:
    """Clopper and Pearson's."""
    failures = trials - successes
    low = float(betaincinv(successes, failures + 1, _TAIL)) if successes else 0.0
    high = float(betaincinv(successes + 1, failures, 1 - _TAIL)) if failures else 1.0
    return low, high


def equal_error_interval(scores: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """The questioned items' writers are resampled, and the candidates stay."""
    genuine = np.sort(scores[np.arange(len(truth)), truth])
    thresholds = thresholds_at(genuine[:: len(genuine) // _MOST_THRESHOLDS + 1])
    writers, counts = np.unique(truth, return_counts=True)
    rates = np.stack([error_rates(scores[truth == writer], truth[truth == writer], thresholds) for writer in writers])
    weights = _draws(len(writers)) * counts
    resampled = np.tensordot(weights / weights.sum(1, keepdims=True), rates, 1)
    low, high = _ends(np.array([equal_error_rate(curve) for curve in resampled]))
    return low, high or exact_interval(0, len(truth))[1]  # no error seen is not the same as none possible


def paired_test(differences: np.ndarray, writers: np.ndarray) -> tuple[float, float, float]:
    """For two methods' difference on each item: the ends of its mean's interval, and a two-sided p-value.

    The interval is a bootstrap over writers. The test exchanges the two methods' results writer by writer.
    """
    labels = np.unique(writers, return_inverse=True)[1]
    totals = np.bincount(labels, differences)
    draws = _draws(len(totals))
    low, high = _ends(draws @ totals / (draws @ np.bincount(labels)))
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (_SIGN_FLIPS, np.count_nonzero(totals)))
    as_large = np.abs(signs @ totals[totals != 0]) >= abs(totals.sum()) - 1e-9
    return low, high, (1 + int(as_large.sum())) / (1 + _SIGN_FLIPS)


def _draws(writers: int) -> np.ndarray:
    """(RESAMPLES, writers): how often each is drawn."""
    return np.random.default_rng(0).multinomial(writers, np.full(writers, 1 / writers), RESAMPLES).astype(float)


def _ends(values: np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(values, [_TAIL, 1 - _TAIL])
    return float(low), float(high)
