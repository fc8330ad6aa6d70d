"""Closed-set identification: name the writer, gender or hand of each held-out item, and measure how well that went."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Protocol, Self

import numpy as np

from scribal.encoding.embeddings import MAIN_HEAD, Embeddings
from scribal.evaluation.intervals import equal_error_interval, mean_with_interval
from scribal.evaluation.items import Described, Item
from scribal.evaluation.metrics import equal_error_rate, error_rates, ranks, trait_metrics


class Candidates(Protocol):
    """A fitted back end, or a model's own classes."""

    @property
    def writers(self) -> list[str]: ...

    def scores(self, queries: Embeddings) -> np.ndarray: ...


@dataclass(frozen=True)
class ClassVotes:
    """One of a model's classifiers, which answers for its training labels only."""

    writers: list[str]
    head: str = MAIN_HEAD

    def scores(self, queries: Embeddings) -> np.ndarray:
        return queries.votes[self.head]


@dataclass(frozen=True)
class Answers:
    """The scores of some items."""

    items: list[Item]
    candidates: list[str]
    scores: np.ndarray  # (items, candidates)
    truth: np.ndarray  # each item's right column

    @classmethod
    def of(cls, candidates: Candidates, queries: Described, task: str = "writer") -> Self:
        column = {name: index for index, name in enumerate(candidates.writers)}
        truth = np.array([column[getattr(item.files[0], task)] for item in queries.items])
        return cls(queries.items, candidates.writers, candidates.scores(queries.embeddings), truth)

    @property
    def right(self) -> np.ndarray:
        return ranks(self.scores, self.truth) == 1

    def rows(self) -> list[tuple[str, str, str, float]]:
        """id, true label, predicted label, score."""
        return [
            (item.id, self.candidates[truth], self.candidates[row.argmax()], round(float(row.max()), 6))
            for item, truth, row in zip(self.items, self.truth, self.scores, strict=True)
        ]

    def only(self, chosen: np.ndarray) -> Self:
        items = list(compress(self.items, chosen))
        return replace(self, items=items, scores=self.scores[chosen], truth=self.truth[chosen])


def writer_metrics(answers: Answers) -> dict[str, float]:
    """Each figure, and the ends of its interval as `_low` and `_high`."""
    places = ranks(answers.scores, answers.truth)
    metrics = mean_with_interval("top1", places <= 1, answers.truth)
    metrics |= mean_with_interval("top5", places <= 5, answers.truth)
    if len(answers.candidates) > 1:
        low, high = equal_error_interval(answers.scores, answers.truth)
        rate = equal_error_rate(error_rates(answers.scores, answers.truth))
        metrics |= {"eer": rate, "eer_low": low, "eer_high": high}
    return metrics


def metrics_for_trait(answers: Answers, training_labels: Sequence[str]) -> dict[str, float]:
    majority = answers.candidates.index(Counter(training_labels).most_common(1)[0][0])
    accuracy = mean_with_interval("top1", answers.right, np.array([item.writer for item in answers.items]))
    return accuracy | trait_metrics(answers.scores.argmax(1), answers.truth, majority)
