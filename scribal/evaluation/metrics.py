"""Metrics over `scores` (items, candidates), where `truth` (items,) is each item's right column."""

import numpy as np


def ranks(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Where each item's right column comes, from 1. Of equal scores the first column wins, as in `argmax`."""
    right = np.take_along_axis(scores, truth[:, None], 1)
    earlier = np.arange(scores.shape[1]) < truth[:, None]
    return 1 + np.count_nonzero(~(scores <= right) | ((scores == right) & earlier), axis=1)


def average_precisions(similarity: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    """For each row of (queries, documents). Ties count against the query, so a constant similarity gains nothing."""
    precisions = np.zeros(len(similarity))
    for query, (row, wanted) in enumerate(zip(similarity, relevant, strict=True)):
        hits = np.sort(row[wanted])
        found, shown = (len(values) - np.searchsorted(values, hits) for values in (hits, np.sort(row)))
        precisions[query] = (found / shown).sum() / max(len(hits), 1)
    return precisions


def error_rates(scores: np.ndarray, truth: np.ndarray, thresholds: np.ndarray | None = None) -> np.ndarray:
    """(2, thresholds): false rejects and false accepts, with each (item, candidate) pair as one trial."""
    same = truth[:, None] == np.arange(scores.shape[1])
    genuine, impostor = np.sort(scores[same]), np.sort(scores[~same])
    thresholds = thresholds_at(genuine) if thresholds is None else thresholds
    rejected, refused = (np.searchsorted(trials, thresholds) / len(trials) for trials in (genuine, impostor))
    return np.stack([rejected, 1 - refused])


def thresholds_at(genuine: np.ndarray) -> np.ndarray:
    """On and just above each genuine score, which is where the curve of errors has its corners."""
    return np.unique([*genuine, *np.nextafter(genuine, np.inf), -np.inf, np.inf])


def equal_error_rate(rates: np.ndarray) -> float:
    """Where the two rows of `error_rates` cross."""
    rejected, accepted = rates
    return float(np.interp(0, rejected - accepted, rejected))


def trait_metrics(predicted: np.ndarray, truth: np.ndarray, majority: int) -> dict[str, float]:
    """For lopsided classes. `majority` is the commonest class in training; the paper's F1 is that class's."""
    present = np.unique(truth)

    def f1(label: int) -> float:
        return float(2 * ((predicted == label) & (truth == label)).sum()) / max(
            1, int((predicted == label).sum() + (truth == label).sum())
        )

    return {
        "balanced_accuracy": float(np.mean([(predicted[truth == label] == label).mean() for label in present])),
        "f1": float(np.mean([f1(label) for label in np.union1d(truth, predicted)])),
        "f1_majority_class": f1(majority),
        "majority_baseline": float((truth == majority).mean()),
    }
