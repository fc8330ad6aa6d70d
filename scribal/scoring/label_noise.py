"""Labelled documents that are probably by someone else. `vectors` are whitened and of unit length."""

import numpy as np

from scribal.encoding.vectors import blocks

# Shares of the similarity of a typical writer's two most alike documents.
_CLEAR_MATCH, _NO_MATCH = 0.65, 0.25


def mismatched_documents(vectors: np.ndarray, writers: np.ndarray) -> np.ndarray:
    """Those that match none of their writer's other documents, for a person to look at."""
    own, typical = _agreement(vectors, np.unique(writers, return_inverse=True)[1])
    return (own > -np.inf) & (own < _NO_MATCH * typical)


def suspect_documents(vectors: np.ndarray, writers: np.ndarray) -> np.ndarray:
    """Those that are safe to distrust unseen: they are in another writer's hand, and their own writer has another.

    Documents that clearly match form a hand. Hands and writers are then paired off so that most labels are right.
    A writer's second style is spared, since nobody else claims it.
    """
    from scipy.optimize import linear_sum_assignment  # SciPy is slow to import, and enrolling does without these
    from scipy.sparse import csr_array, vstack
    from scipy.sparse.csgraph import connected_components

    owners = np.unique(writers, return_inverse=True)[1]
    if not (typical := _agreement(vectors, owners)[1]):
        return np.zeros(len(owners), bool)
    matches = vstack([csr_array(vectors[rows] @ vectors.T > _CLEAR_MATCH * typical) for rows in blocks(len(owners))])
    count, hands = connected_components(matches, directed=False)
    votes = np.zeros((owners.max() + 1, count))
    np.add.at(votes, (owners, hands), 1)
    paired = linear_sum_assignment(np.sqrt(votes), maximize=True)  # the root favours leaving every writer a hand
    pairs = {writer: hand for writer, hand in zip(*paired, strict=True) if votes[writer, hand]}
    elsewhere = np.array([pairs.get(writer, hand) != hand for writer, hand in zip(owners, hands, strict=True)])
    return elsewhere & np.isin(hands, list(pairs.values()))


def _agreement(vectors: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, float]:
    """Each document's best match within its writer, and the median over writers of their best."""
    own = np.full(len(owners), -np.inf)
    paired = np.flatnonzero(np.bincount(owners)[owners] > 1)
    for rows in (paired[block] for block in blocks(len(paired))):
        others = (owners[rows, None] == owners) & (rows[:, None] != np.arange(len(owners)))
        own[rows] = (vectors[rows] @ vectors.T).max(1, where=others, initial=-np.inf)
    best = np.zeros(owners.max() + 1)
    np.maximum.at(best, owners, own)
    return own, float(np.median(best[best > 0])) if best.any() else 0.0
