"""Trials of a back end on a gallery's own writers, each in turn a stranger to the rest."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.encoding.whitening import shrunk
from scribal.scoring.backends import Backend, WhitenedCosine
from scribal.scoring.default_backends import SittingCosine, squared_distances
from scribal.scoring.ratios import Pairs, reliabilities

NewBackend = Callable[[], Backend]
FEWEST_WRITERS = 3  # one stranger, and two to fit on
_MOST_PER_FOLD = 500  # documents
_ENOUGH_STRANGERS, _ENOUGH_PAIRS = 400, 100
_TEXT_NOISE = 1.5  # times a vector's own estimate, which is rough for a word or two


@dataclass(frozen=True)
class Trials:
    impostor_maxima: np.ndarray  # sorted: each held-out document's best score among the other writers
    rivals: int  # how many writers that was, on average
    genuine: Pairs  # of held-out sheets by one writer
    impostor: Pairs  # and by two
    genuine_spans: np.ndarray  # the `spans` of the genuine pairs
    remoteness: np.ndarray  # of the held-out documents

    @classmethod
    def run(
        cls, new_backend: NewBackend, known: Embeddings, labels: np.ndarray, sheets: np.ndarray, eligible: np.ndarray
    ) -> Self:
        """`labels` number the hands. Only `eligible` documents are held out; the rest are always in the gallery."""
        hands = np.unique(labels[eligible])
        folds = _fold_count(len(hands)) if len(set(labels)) >= FEWEST_WRITERS else 0
        maxima, spans_found, remote = ([np.empty(0, np.float32)] for _ in range(3))
        genuine, impostor, rivals = [], [], []
        for fold in range(folds):
            held_out = np.isin(labels, hands[fold::folds])
            backend = new_backend().fit(known[~held_out], labels[~held_out])
            rows = np.flatnonzero(held_out & eligible)
            rows = rows[labels[rows].argsort(kind="stable")][:_MOST_PER_FOLD]
            own = known[rows]
            maxima.append(backend.scores(own).max(1))
            rivals.append(len(backend.writers))
            remote.append(remoteness(backend, own))

            pairs = Pairs(backend.pair_scores(own, own), reliabilities(own.amounts, own.amounts))
            one_hand, one_sheet = (names[rows, None] == names[rows] for names in (labels, sheets))
            is_genuine = np.triu(one_hand & ~one_sheet)
            genuine.append(pairs[is_genuine])
            spans_found.append(spans(backend, own, own)[is_genuine])
            impostor.append(pairs[np.triu(~one_hand)])
            if sum(map(len, maxima)) >= _ENOUGH_STRANGERS and sum(map(len, genuine)) >= _ENOUGH_PAIRS:
                break
        return cls(
            impostor_maxima=np.sort(np.concatenate(maxima)),
            rivals=round(np.mean(rivals or [0])),
            genuine=Pairs.joined(genuine),
            impostor=Pairs.joined(impostor),
            genuine_spans=np.concatenate(spans_found),
            remoteness=np.concatenate(remote),
        )


def spans(backend: Backend, first: Embeddings, second: Embeddings) -> np.ndarray:
    """(first, second): whitened squared distance over noise.

    Whatever two documents share in being unlike the gallery raises their score, but cancels here.
    """
    distances = squared_distances(_deviations(backend, first), _deviations(backend, second))
    return distances / (first.noises[:, None] + second.noises).clip(1e-9)


def remoteness(backend: Backend, embeddings: Embeddings) -> np.ndarray:
    """Each one's whitened squared distance from the gallery's mean, less what its text explains.

    Zero for a back end that learns no mean.
    """
    if not isinstance(backend, WhitenedCosine):
        return np.zeros(len(embeddings), np.float32)
    return np.square(_deviations(backend, embeddings)).sum(1) - _TEXT_NOISE * embeddings.noises


def centre_and_spread(scores: np.ndarray) -> tuple[float, float]:
    """Their median, and a standard deviation that a few outliers do not move."""
    centre = float(np.median(scores))
    return centre, max(1.48 * float(np.median(np.abs(scores - centre))), 1e-6)


def _deviations(backend: Backend, embeddings: Embeddings) -> np.ndarray:
    if isinstance(backend, SittingCosine):
        return backend.deviations(embeddings)
    if isinstance(backend, WhitenedCosine):
        whitener = backend.whitener
        return shrunk(embeddings.vectors - whitener.mean, whitener.directions, whitener.shrinkage)
    return embeddings.vectors


def _fold_count(hands: int) -> int:
    """Pairs are formed within a fold, so a small gallery needs fewer, larger ones."""
    return min(hands, max(3, min(hands // 5, 5)))
