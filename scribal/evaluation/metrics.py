"""Metrics over `scores` (items, candidates), where `truth` (items,) is each item's right column."""

import numpy as np


def top_k(scores: np.ndarray, truth: np.ndarray, k: int) -> float:
    """Of equal scores the first column wins, as in `argmax`."""
    ranking = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    return float((ranking == truth[:, None]).any(1).mean())


def equal_error_rate(scores: np.ndarray, truth: np.ndarray) -> float:
    """Where false accepts equal false rejects, with each (item, candidate) pair as one trial."""
    same = truth[:, None] == np.arange(scores.shape[1])
    genuine, impostor = np.sort(scores[same]), np.sort(scores[~same])
    thresholds = np.append(np.unique(scores), np.inf)
    rejected = np.searchsorted(genuine, thresholds) / len(genuine)
    accepted = 1 - np.searchsorted(impostor, thresholds) / len(impostor)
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
