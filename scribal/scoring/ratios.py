"""From a score and the amounts of writing behind it to a likelihood ratio."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

DECISIVE = 1.0  # log10 of the least ratio that gives a verdict: ten to one

# In short words, as `Embeddings.amounts`. Chosen on the open sets and the validation writers of IAM and CEDAR.
HALF_RELIABLE = 24.0  # with this much writing, half of what sets a vector apart is the hand and half is the text
_UNKNOWN_AMOUNT = 100.0  # a paragraph; galleries of format 1 did not keep amounts
_WORD_FOR_SAME, _WORD_FOR_DIFFERENT = 2.5, 4.0  # a ratio is at most 1 + (amount / these)^2 to one
_STEEPNESS_POWER = 0.75
_STRONGEST = 3.0  # log10; pairs share writers, so even a million of them show no more


@dataclass(frozen=True)
class Pairs:
    """The scores of some pairs of documents, and how far each pair's writing can be relied on."""

    scores: np.ndarray
    reliabilities: np.ndarray

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: np.ndarray | slice) -> Pairs:
        return Pairs(self.scores[rows], self.reliabilities[rows])

    @classmethod
    def joined(cls, batches: list[Pairs]) -> Self:
        nothing = np.empty(0, np.float32)
        scores = np.concatenate([nothing, *(batch.scores for batch in batches)])
        reliabilities = np.concatenate([nothing, *(batch.reliabilities for batch in batches)])
        return cls(scores.astype(np.float32), reliabilities.astype(np.float32))

    def thinned(self, most: int) -> Pairs:
        """An even sample, in order of score."""
        order = np.argsort(self.scores, kind="stable")
        count = min(most, len(self))
        return self[order[((np.arange(count) + 0.5) * len(self) / max(count, 1)).astype(int)]]


@dataclass(frozen=True)
class RatioCurve:
    """log10 LR = slope * q^0.75 * (score - chance - midpoint * q), for a pair of reliability q.

    One writer's scores rise above chance in proportion to q, so the less writing there is, the nearer the ratio
    stays to 1. Only `slope` and `midpoint` are fitted, so pages alone can calibrate it for lines too.
    """

    chance: float  # the score of unrelated writing
    slope: float
    midpoint: float
    lowest: float  # log10: n pairs cannot show that something happens less than once in n + 1
    highest: float

    @classmethod
    def fitted(cls, genuine: Pairs, impostor: Pairs, chance: float, counts: tuple[int, int]) -> Self:
        """By logistic regression. `counts` are the pairs of sheets by one writer and by two behind the trials."""
        pairs = Pairs.joined([genuine, impostor])
        steepness = pairs.reliabilities.astype(float) ** _STEEPNESS_POWER
        inputs = np.column_stack([steepness * (pairs.scores - chance), -steepness * pairs.reliabilities])
        # With the classes weighted alike, log odds are the log likelihood ratio. Platt's soft targets keep it finite.
        sizes = [len(genuine), len(impostor)]
        weights = np.repeat(1 / np.array(sizes), sizes)
        targets = np.repeat([(counts[0] + 1) / (counts[0] + 2), 1 / (counts[1] + 2)], sizes)
        slope, offset = _logistic_regression(inputs, targets, weights) / math.log(10)
        lowest, highest = (min(math.log10(count + 1), _STRONGEST) for count in counts)
        if slope <= 0:  # the scores tell nothing
            return cls(chance, 0.0, 0.0, 0.0, 0.0)
        return cls(chance, float(slope), float(offset / slope), -lowest, highest)

    def of_pairs(self, pairs: Pairs) -> np.ndarray:
        """log10 ratios, bounded by the number of trials."""
        above_midpoint = pairs.scores - self.chance - self.midpoint * pairs.reliabilities
        return np.clip(self.slope * pairs.reliabilities**_STEEPNESS_POWER * above_midpoint, self.lowest, self.highest)

    def log10_ratios(self, scores: np.ndarray, first_amounts: np.ndarray, second_amounts: np.ndarray) -> np.ndarray:
        """(first, second), bounded by the lesser amount too: a few words look alike when they are the same words."""
        ratios = self.of_pairs(Pairs(scores, reliabilities(first_amounts, second_amounts)))
        least = np.minimum.outer(known_amounts(first_amounts), known_amounts(second_amounts))
        lowest = -np.log10(1 + (least / _WORD_FOR_DIFFERENT) ** 2)
        highest = np.log10(1 + (least / _WORD_FOR_SAME) ** 2)
        return ratios.clip(lowest, highest)


def known_amounts(amounts: np.ndarray) -> np.ndarray:
    return np.nan_to_num(amounts, nan=_UNKNOWN_AMOUNT)


def reliabilities(first_amounts: np.ndarray, second_amounts: np.ndarray) -> np.ndarray:
    """(first, second), from 0 to 1: the factor by which their texts attenuate two documents' correlation."""
    first, second = known_amounts(first_amounts), known_amounts(second_amounts)
    return np.sqrt(np.outer(first / (first + HALF_RELIABLE), second / (second + HALF_RELIABLE)))


def evenly_spread(count: int) -> np.ndarray:
    """Numbers from 0 to 1 of which any run is spread evenly, unlike random ones."""
    return (0.5 + np.arange(count) * (math.sqrt(5) - 1) / 2) % 1


def cllr(genuine: np.ndarray, impostor: np.ndarray) -> float:
    """The log-likelihood-ratio cost (Brümmer and du Preez, 2006), from log10 ratios of each kind of pair."""
    return float(np.log2(1 + 10.0**-genuine).mean() + np.log2(1 + 10.0**impostor).mean()) / 2


def _logistic_regression(inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By Newton's method, as SciPy's optimisers take longer to import than a page takes to enroll."""
    coefficients = np.zeros(inputs.shape[1])
    for _ in range(30):
        chances = (1 + np.tanh(inputs @ coefficients / 2)) / 2
        curvature = inputs.T * (weights * chances * (1 - chances)) @ inputs
        coefficients -= np.linalg.lstsq(curvature, inputs.T @ (weights * (chances - targets)))[0]
    return coefficients
