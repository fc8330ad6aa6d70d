"""Sorts documents into hands without being told how many there are.

Groups are joined while the mean evidence between them, in log10 odds, favours one hand (average linkage).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.encoding.vectors import blocks, group_means
from scribal.errors import ScribalError
from scribal.scoring.backends import Backend
from scribal.scoring.default_backends import ReferenceCosine, gaps
from scribal.scoring.ratios import Pairs, reliabilities
from scribal.scoring.reference import FAMILIAR
from scribal.scoring.trials import NewBackend, centre_and_spread

MOST_DOCUMENTS = 10_000

# Chosen on piles from the validation writers of IAM and KHATT, ICDAR 2013's experimental set, IAM-OnDB and CASIA.
_LARGEST_PRIOR = 300  # documents; in a larger pile, hands have more of them
_HANDS_TO_LEARN_FROM = 5
_CHANCE_DEVIATIONS = 5.0  # above the pile's usual score, where one hand and two are equally likely
_ODDS_PER_DEVIATION, _ODDS_PER_LOG_GAP = 0.4, 4.0
_PILE_SHARE = 0.75  # of the evidence; the rest is from the gap


@dataclass(frozen=True)
class Clusters:
    labels: np.ndarray  # from 0, in order of first appearance
    confidences: np.ndarray  # from 0 to 1: that each belongs where it is, not with another hand or alone


def cluster_hands(new_backend: NewBackend, documents: Embeddings, hands: int | None = None) -> Clusters:
    """`hands` is their number, where it is known."""
    if hands is not None and not 1 <= hands <= len(documents):
        raise ScribalError(
            f"{len(documents)} documents with handwriting cannot be in {hands} hands. Give 1 to as many."
        )
    if len(documents) < 2:
        return Clusters(np.zeros(len(documents), int), np.ones(len(documents)))
    evidence = _evidence(new_backend, documents)
    labels = _joined(evidence, hands)
    return Clusters(labels, _confidences(evidence, labels))


def _evidence(new_backend: NewBackend, documents: Embeddings) -> np.ndarray:
    """(documents, documents): from the reference population where it suits, and else from the pile."""
    backend = new_backend()
    if not isinstance(backend, ReferenceCosine):
        return _evidence_within_pile(new_backend, documents)
    foreign = np.flatnonzero(backend.reference.styles_of(documents) != FAMILIAR)
    if len(foreign) > len(documents) / 2:
        return _evidence_within_pile(new_backend, documents)

    def log10_ratios(first: Embeddings, second: Embeddings) -> np.ndarray:
        pairs = Pairs(backend.pair_scores(first, second), reliabilities(first.amounts, second.amounts))
        return backend.reference.curve.of_pairs(pairs)

    # The larger the pile, the less likely that any two of its documents are in one hand.
    prior = -math.log10(10 * min(len(documents), _LARGEST_PRIOR)) / 2
    evidence = _for_all_pairs(log10_ratios, documents) + prior
    if len(foreign) > 1:
        evidence[np.ix_(foreign, foreign)] = _evidence_within_pile(new_backend, documents[foreign])
    return evidence


def _evidence_within_pile(new_backend: NewBackend, documents: Embeddings) -> np.ndarray:
    """Gaps need no other hands, and give a first sorting. If it finds enough hands, they show what chance scores."""
    backend = new_backend()
    evidence = _for_all_pairs(lambda first, second: gaps(backend, first, second), documents)
    evidence = -_ODDS_PER_LOG_GAP * np.log(evidence.clip(0.25))
    labels = _joined(evidence)
    if labels.max() + 1 < _HANDS_TO_LEARN_FROM:
        return evidence
    scores = _for_all_pairs(_learnt_from_pile(backend, documents, labels).pair_scores, documents)
    chance, spread = centre_and_spread(scores[labels[:, None] != labels])
    from_pile = _ODDS_PER_DEVIATION * ((scores - chance) / spread - _CHANCE_DEVIATIONS)
    return _PILE_SHARE * from_pile + (1 - _PILE_SHARE) * evidence


def _learnt_from_pile(backend: Backend, documents: Embeddings, labels: np.ndarray) -> Backend:
    """From a few documents of each hand, so that none that fills most of the pile becomes its mean."""
    rows = np.concatenate([np.flatnonzero(labels == label)[:3] for label in range(labels.max() + 1)])
    return backend.learn(documents[rows], labels[rows])


def _for_all_pairs(compare: Callable[[Embeddings, Embeddings], np.ndarray], documents: Embeddings) -> np.ndarray:
    values = np.empty((len(documents), len(documents)), np.float32)
    for rows in blocks(len(documents), 2000):
        values[rows] = compare(documents[rows], documents)
    return values


def _joined(evidence: np.ndarray, hands: int | None = None) -> np.ndarray:
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import
    from scipy.spatial.distance import squareform

    top = float(evidence.max())
    tree = linkage(top - squareform(evidence, checks=False).astype(float), "average")
    joins = int((tree[:, 2] < top).sum()) if hands is None else len(evidence) - hands
    # Cutting by the order of the joins gives exactly that many, even where their heights are tied.
    labels = fcluster(tree, joins, "monocrit", monocrit=np.arange(1.0, len(evidence)))
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    return np.array([numbers[label] for label in labels])


def _confidences(evidence: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The odds of each document's own hand against those of every hand, and of being alone."""
    rows, sizes = np.arange(len(labels)), np.bincount(labels)[labels]
    means = group_means(evidence, labels).T
    means[rows, labels] = (sizes * means[rows, labels] - evidence.diagonal()) / (sizes - 1).clip(1)
    company = np.bincount(labels) - (labels[:, None] == np.arange(means.shape[1]))
    odds = company * 10 ** means.clip(-8, 8)  # a hand that wrote many of the others more likely wrote this one
    return np.where(sizes == 1, 1, odds[rows, labels]) / (1 + odds.sum(1))
