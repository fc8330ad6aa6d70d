"""Labels that are probably wrong: a document by someone else, two names for one hand, one sheet enrolled twice.

`vectors` are whitened and of unit length.
"""

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.encoding.vectors import blocks, group_means
from scribal.scoring.backends import separation
from scribal.scoring.default_backends import ReferenceCosine, gaps
from scribal.scoring.ratios import HALF_RELIABLE, known_amounts
from scribal.scoring.trials import NewBackend, centre_and_spread

# Shares of the similarity of a typical writer's two most alike documents.
_CLEAR_MATCH, _NO_MATCH = 0.65, 0.25

# Chosen on validation writers of IAM, KHATT and IAM-OnDB, some of whom were given a second name.
_TWIN_SHARE = 0.7  # of the way from the usual score of two writers to that of one
_TWIN_DEVIATIONS, _SURE_DEVIATIONS = 4.5, 9.0  # above the usual score of two writers: at least, and with no other sign
_WRITERS_FOR_SPREAD = 6
_TWIN_GAP, _TWIN_RATIO = 0.9, 2.0
# Two texts by one hand are about 1.2 apart. A rescan is far nearer, and most crops of three lines are under 0.8.
_RESCAN_SEPARATION, _CROP_SEPARATION = 0.55, 0.8
_CROP_SHARE = 0.75  # of the original's writing, at most


def mismatched_documents(vectors: np.ndarray, writers: np.ndarray) -> np.ndarray:
    """Those that match none of their writer's other documents, for a person to look at."""
    own, typical = _agreement(vectors, np.unique(writers, return_inverse=True)[1])
    return (own > -np.inf) & (own < _NO_MATCH * typical)


def twin_writers(new_backend: NewBackend, known: Embeddings, writers: np.ndarray) -> list[tuple[str, str]]:
    """Pairs of names whose documents are as alike as one writer's."""
    names, labels = np.unique(writers, return_inverse=True)
    if len(names) < 2:
        return []
    backend = new_backend().learn(known, writers)
    scores = backend.pair_scores(known, known)
    first, second = np.triu_indices(len(names), 1)

    def between_writers(values: np.ndarray) -> np.ndarray:
        return group_means(group_means(values, labels).T, labels)[first, second]

    if len(names) < _WRITERS_FOR_SPREAD:  # too few to show what chance gives; a short text hides any gap
        enough = known_amounts(known.amounts) > HALF_RELIABLE
        is_twin = between_writers(np.where(np.outer(enough, enough), gaps(backend, known, known), np.inf)) < _TWIN_GAP
        if isinstance(unfitted := new_backend(), ReferenceCosine):
            ratios = unfitted.reference.curve.log10_ratios(
                unfitted.pair_scores(known, known), known.amounts, known.amounts
            )
            is_twin &= between_writers(ratios) > _TWIN_RATIO
    else:
        between = between_writers(scores)
        chance, spread = centre_and_spread(between)
        genuine = scores[np.triu(labels[:, None] == labels, 1)]
        least = _TWIN_SHARE * (np.median(genuine) - chance) if len(genuine) > 2 else _SURE_DEVIATIONS * spread
        is_twin = between - chance > max(least, _TWIN_DEVIATIONS * spread)
    return list(zip(names[first[is_twin]].tolist(), names[second[is_twin]].tolist(), strict=True))


def hand_labels(writers: np.ndarray, twins: list[tuple[str, str]]) -> np.ndarray:
    """A number for each document, the same for all the names of one hand."""
    names, labels = np.unique(writers, return_inverse=True)
    hands = np.arange(len(names))
    for pair in twins:
        kept, joined = hands[np.searchsorted(names, pair)]
        hands[hands == joined] = kept
    return hands[labels]


def repeated_documents(known: Embeddings, labels: np.ndarray) -> np.ndarray:
    """Those that differ from a longer one of their writer's by less than two texts do: rescans and crops of it."""
    amounts = known_amounts(known.amounts)
    rank = np.argsort(np.argsort(-amounts, kind="stable"))
    limits = np.where(amounts[:, None] < _CROP_SHARE * amounts, _CROP_SEPARATION, _RESCAN_SEPARATION)
    is_copy = (separation(known, known) < limits) & (labels[:, None] == labels)
    return (is_copy & (rank[:, None] > rank)).any(1)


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
