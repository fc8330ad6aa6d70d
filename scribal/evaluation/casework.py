"""The protocols behind the `scribal` command's claims: strangers, likelihood ratios and sorting a pile."""

import numpy as np

from scribal.encoding.embeddings import LEAST_AMOUNT, Embeddings
from scribal.evaluation.items import Described
from scribal.methods.base import Method
from scribal.scoring.clustering import cluster_hands
from scribal.scoring.ratios import cllr
from scribal.scoring.thresholds import DEFAULT_FALSE_ACCEPT_RATE
from scribal.scoring.verdicts import Decision, Judge, Population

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

    judge = judge_for(method, gallery.embeddings, gallery.writers, gallery.documents)
    metrics = {"unknown": float(np.mean(names_given(judge, strangers.embeddings) == ""))}
    if len(further):
        metrics["named"] = float(np.mean(names_given(judge, further.embeddings) == further.writers))

    genuine, impostor = pair_ratios(judge, strangers.embeddings, strangers.writers)
    if len(impostor):
        metrics["cllr"] = cllr(np.nan_to_num(genuine), np.nan_to_num(impostor))
    return metrics


def judge_for(method: Method, known: Embeddings, writers: np.ndarray, sheets: np.ndarray) -> Judge:
    """The judge that the `scribal` command would have, with these documents enrolled."""
    return Judge(method.backend, method.name, Population.of(method.backend, known, writers, sheets))


def decisions_of(judge: Judge, queries: Embeddings) -> list[tuple[Decision, str]]:
    """What `identify` decides for each query at the default rate, and its best writer."""
    assert judge.gallery
    backend, decisions = judge.gallery.backend, []
    for row, scores in enumerate(backend.scores(queries)):
        best = int(scores.argmax())
        naming = judge.name(
            queries[[row]], backend.known[backend.labels == best], scores[best], DEFAULT_FALSE_ACCEPT_RATE
        )
        decisions.append((naming.decision, backend.writers[best]))
    return decisions


def names_given(judge: Judge, queries: Embeddings) -> np.ndarray:
    """Each query's writer, or an empty name."""
    return np.array([writer if decision == "named" else "" for decision, writer in decisions_of(judge, queries)])


def pair_ratios(
    judge: Judge, documents: Embeddings, writers: np.ndarray, others: Embeddings | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """What `verify` gives for all pairs by one writer, and by two: log10 ratios, or NaN where it gives none.

    With `others`, which are row for row from the same documents, each pair has one of each.
    """
    others = documents if others is None else others
    has_writing = np.outer(documents.amounts >= LEAST_AMOUNT, others.amounts >= LEAST_AMOUNT)
    ratios = np.where(has_writing, judge.weigh(documents, others).log10_ratios, np.nan)
    is_pair = ~np.eye(len(writers), dtype=bool)
    is_genuine = writers[:, None] == writers
    return ratios[is_pair & is_genuine], ratios[is_pair & ~is_genuine]


def clustering_metrics(method: Method, documents: Described) -> dict[str, float]:
    """All the documents as one unlabelled pile."""
    from sklearn.metrics import adjusted_rand_score  # slow to import

    hands = cluster_hands(method.backend, documents.embeddings).labels
    return {
        "adjusted_rand_index": float(adjusted_rand_score(documents.writers, hands)),
        "hands": len(set(hands)),
        "writers": len(set(documents.writers)),
    }


def position_in_writer(writers: np.ndarray) -> np.ndarray:
    """For each document, how many earlier ones have its writer."""
    order = writers.argsort(kind="stable")
    positions = np.empty(len(writers), int)
    positions[order] = np.arange(len(writers)) - np.searchsorted(writers[order], writers[order])
    return positions
