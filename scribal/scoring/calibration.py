"""What a score means, measured on writers whom the scorer was not fitted on."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.errors import ScribalError
from scribal.scoring.backends import Backend

DEFAULT_FALSE_ACCEPT_RATE = 0.05
WRITERS_FOR_THRESHOLD = 20
PRESET_THRESHOLD = 0.38  # for smaller galleries; docs/own-files.md says how it was found
FEWEST_PAIRS, WRITERS_FOR_RATIO = 10, 6
_MOST_PER_FOLD, _ENOUGH_STRANGERS, _MOST_PAIRS = 500, 1000, 100_000


@dataclass(frozen=True)
class Calibration:
    strangers: np.ndarray  # the best score of each held-out document among the other writers
    same: np.ndarray  # scores of held-out pairs of sheets by one writer
    different: np.ndarray  # and by two
    line: np.ndarray  # slope and offset from a score to its log10 likelihood ratio; empty if pairs are too few

    @classmethod
    def measure(
        cls, hands: Embeddings, writers: np.ndarray, sheets: np.ndarray, new_backend: Callable[[], Backend]
    ) -> Self:
        """Each fold of writers in turn plays the strangers to a gallery of the rest."""
        owners = np.unique(writers, return_inverse=True)[1]
        folds = _folds(count) if (count := len(set(writers))) >= WRITERS_FOR_RATIO else 0
        strangers, same, different = ([np.empty(0, np.float32)] for _ in range(3))
        for fold in range(folds):
            held_out = owners % folds == fold
            scorer, rows = new_backend().fit(hands[~held_out], owners[~held_out]), np.flatnonzero(held_out)
            rows = rows[owners[rows].argsort(kind="stable")][:_MOST_PER_FOLD]
            strangers.append(scorer.scores(hands[rows]).max(1))
            scores, (first, second) = scorer.pair_scores(hands[rows], hands[rows]), np.triu_indices(len(rows), 1)
            one_writer, one_sheet = (ids[rows][first] == ids[rows][second] for ids in (owners, sheets))
            same.append(scores[first, second][one_writer & ~one_sheet])
            different.append(scores[first, second][~one_writer])
            if sum(map(len, strangers)) >= _ENOUGH_STRANGERS and sum(map(len, same)) >= _ENOUGH_STRANGERS / 10:
                break
        pairs = [_thinned(np.concatenate(scores)) for scores in (same, different)]
        line = _logistic_line(*pairs) if min(map(len, pairs)) >= FEWEST_PAIRS else np.empty(0)
        return cls(np.sort(np.concatenate(strangers)), pairs[0], pairs[1], line)

    def threshold(self, false_accept_rate: float, writers: int) -> tuple[float, bool]:
        """The score that this share of strangers exceed, and whether it was measured on this gallery."""
        if not 0 < false_accept_rate < 1:
            raise ScribalError(
                f"The false-accept rate is a share between 0 and 1, such as 0.05, not {false_accept_rate}."
            )
        # The held-out strangers met a smaller gallery, with fewer chances of a match.
        rate = false_accept_rate * (1 - 1 / _folds(writers))
        rank = min(math.ceil((len(self.strangers) + 1) * (1 - rate)), len(self.strangers))
        if writers >= WRITERS_FOR_THRESHOLD and len(self.strangers) + 1 >= 1 / false_accept_rate:
            return float(self.strangers[rank - 1]), True
        if false_accept_rate == DEFAULT_FALSE_ACCEPT_RATE:
            # A few trials cannot lower the preset, but they can show that it is too low, as for some models.
            hint = float(np.quantile(self.strangers, 1 - rate)) if len(self.strangers) else PRESET_THRESHOLD
            return max(PRESET_THRESHOLD, hint), False
        raise ScribalError(
            f"A false-accept rate of {false_accept_rate} takes {WRITERS_FOR_THRESHOLD} writers and "
            f"{math.ceil(1 / false_accept_rate)} trials to measure; this gallery has {writers} and "
            f"{len(self.strangers)}. Enroll more, or use the default rate."
        )

    def log10_ratio(self, score: float) -> float | None:
        """Bounded, because n pairs cannot show that something happens less than once in n + 1."""
        if not len(self.line):
            return None
        ratio = np.polyval(self.line, score)
        return float(np.clip(ratio, -math.log10(len(self.same) + 1), math.log10(len(self.different) + 1)))

    def shortfall(self, writers: int) -> str:
        return (
            f"A ratio needs at least {WRITERS_FOR_RATIO} writers, {FEWEST_PAIRS} pairs of sheets by one writer and "
            f"{FEWEST_PAIRS} by two. The gallery has {writers} writers and gives {len(self.same)} and "
            f"{len(self.different)} such pairs. Enroll more writers with two or more sheets each."
        )


def _folds(writers: int) -> int:
    """Pairs are formed within a fold, so a small gallery needs fewer, larger ones."""
    return min(max(writers // 5, 3), 10)


def _thinned(scores: np.ndarray) -> np.ndarray:
    return np.sort(scores)[:: max(1, -(-len(scores) // _MOST_PAIRS))]


def _logistic_line(same: np.ndarray, different: np.ndarray) -> np.ndarray:
    """With the classes weighted alike, log odds are the log likelihood ratio. Platt's soft targets keep it finite."""
    from scipy.optimize import minimize
    from scipy.special import expit

    scores = np.vander(np.concatenate([same, different]).astype(float), 2)
    counts = [len(same), len(different)]
    weights = np.repeat(1 / np.array(counts), counts)
    targets = np.repeat([(counts[0] + 1) / (counts[0] + 2), 1 / (counts[1] + 2)], counts)

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        odds = scores @ line
        return weights @ (np.logaddexp(0, odds) - targets * odds), (weights * (expit(odds) - targets)) @ scores

    return minimize(loss, np.zeros(2), jac=True).x / math.log(10)
