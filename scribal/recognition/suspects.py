"""Labelled documents that are probably by someone else. `vectors` are whitened and of unit length."""

import numpy as np

_CLEAR_MATCH = 0.5  # of the similarity of a typical writer's two most alike documents
_NO_MATCH = 0.25


def mismatched_documents(vectors: np.ndarray, writers: np.ndarray) -> np.ndarray:
    """Those that match none of their writer's other documents, for a person to look at."""
    own, _, _, typical = _agreement(vectors, writers)
    return (own > -np.inf) & (own < max(_NO_MATCH * typical, 0))


def suspect_documents(vectors: np.ndarray, writers: np.ndarray) -> np.ndarray:
    """Those that are safe to distrust unseen.

    A suspect matches none of its writer's other documents although some of those match each other, and it matches
    another writer's better. The last condition spares a writer who simply has two styles.
    """
    own, best, rival, typical = _agreement(vectors, writers)
    clear = _CLEAR_MATCH * typical
    return (best > clear) & (own < _CLEAR_MATCH * best) & (rival > own) & (rival > clear)


def _agreement(vectors: np.ndarray, writers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """For each document: its best match within its writer, its writer's best pair, and its best match elsewhere."""
    owners = np.unique(writers, return_inverse=True)[1]
    own, rival = np.full((2, len(owners)), -np.inf)
    paired = np.flatnonzero(np.bincount(owners)[owners] > 1)
    for rows in np.array_split(paired, len(paired) // 512 + 1):
        similarity, same = vectors[rows] @ vectors.T, owners[rows, None] == owners
        rival[rows] = similarity.max(1, where=~same, initial=-np.inf)
        same[np.arange(len(rows)), rows] = False
        own[rows] = similarity.max(1, where=same, initial=-np.inf)
    best = np.full(owners.max() + 1, -np.inf)
    np.maximum.at(best, owners, own)
    return own, best[owners], rival, float(np.median(best[best > 0])) if (best > 0).any() else 0.0
