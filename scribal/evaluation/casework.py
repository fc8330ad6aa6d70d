"""The protocols behind the `scribal` command's claims: strangers, likelihood ratios and sorting a pile."""

import numpy as np

from scribal.evaluation.items import Described
from scribal.methods.base import Method
from scribal.scoring.calibration import DEFAULT_FALSE_ACCEPT_RATE, Calibration
from scribal.scoring.clustering import cluster_hands

_ENROLLED_DOCUMENTS = 2  # of each known writer: the fewest that give a pair to calibrate on
_STRANGER_EVERY = 3


def open_set_metrics(method: Method, documents: Described) -> dict[str, float]:
    """Every third writer with two or more documents is a stranger. The others enroll their first two.

    `named`: the known writers' further documents that get the right name. `unknown`: the strangers' that get none.
    `cllr`: the cost of the likelihood ratios for pairs of strangers' documents; 0 is perfect and 1 says nothing.
    """
    documents = documents[np.argsort(documents.documents, kind="stable")]
    names, counts = np.unique(documents.writers, return_counts=True)
    eligible = names[counts > 1]
    is_stranger = np.isin(documents.writers, eligible[_STRANGER_EVERY - 1 :: _STRANGER_EVERY])
    is_known = np.isin(documents.writers, eligible) & ~is_stranger
    is_enrolled = is_known & (position_in_writer(documents.writers) < _ENROLLED_DOCUMENTS)
    if not is_stranger.any():
        return {}
    gallery, strangers, further = documents[is_enrolled], documents[is_stranger], documents[is_known & ~is_enrolled]

    backend = method.backend().fit(gallery.embeddings, gallery.writers)
    calibration = Calibration.measure(gallery.embeddings, gallery.writers, gallery.documents, method.backend)
    threshold, _ = calibration.threshold(DEFAULT_FALSE_ACCEPT_RATE, len(backend.writers))
    metrics = {"unknown": float(np.mean(backend.scores(strangers.embeddings).max(1) <= threshold))}
    if len(further):
        scores = backend.scores(further.embeddings)
        right = np.array(backend.writers)[scores.argmax(1)] == further.writers
        metrics["named"] = float(np.mean(right & (scores.max(1) > threshold)))

    first, second = np.triu_indices(len(strangers), 1)
    genuine = strangers.writers[first] == strangers.writers[second]
    if not genuine.all():
        pair_scores = backend.pair_scores(strangers.embeddings, strangers.embeddings)[first, second]
        ratios = np.array([calibration.log10_ratio(score) or 0.0 for score in pair_scores])
        metrics["cllr"] = cllr(ratios[genuine], ratios[~genuine])
    return metrics


def clustering_metrics(method: Method, documents: Described) -> dict[str, float]:
    """All the documents as one unlabelled pile."""
    from sklearn.metrics import adjusted_rand_score  # slow to import

    hands = cluster_hands(documents.embeddings, method.backend())
    return {
        "adjusted_rand_index": float(adjusted_rand_score(documents.writers, hands)),
        "hands": len(set(hands)),
        "writers": len(set(documents.writers)),
    }


def cllr(genuine: np.ndarray, impostor: np.ndarray) -> float:
    """The log-likelihood-ratio cost (Brümmer and du Preez, 2006), from log10 ratios of each kind of pair."""
    return float(np.log2(1 + 10.0**-genuine).mean() + np.log2(1 + 10.0**impostor).mean()) / 2


def position_in_writer(writers: np.ndarray) -> np.ndarray:
    """For each document, how many earlier ones have its writer."""
    order = writers.argsort(kind="stable")
    positions = np.empty(len(writers), int)
    positions[order] = np.arange(len(writers)) - np.searchsorted(writers[order], writers[order])
    return positions
