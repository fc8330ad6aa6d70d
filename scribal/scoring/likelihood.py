"""Scoring by likelihood: a background model is adapted to each writer, and the query is weighed under both."""

from typing import Self

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.encoding.mixture import Background
from scribal.encoding.vectors import blocks
from scribal.scoring.backends import Backend, Writers


class LikelihoodRatio(Backend):
    """The mean log likelihood ratio of a query's points, each shared among the components as the background has it.

    Vectors are the background's statistics divided by the number of points, which is `points_per_word` to an amount.
    """

    def __init__(self, background: Background, relevance: float, points_per_word: float) -> None:
        self.background, self.relevance, self.points_per_word = background, relevance, points_per_word

    def enroll(self, known: Embeddings, writers: Writers) -> Self:
        super().enroll(known, writers)
        statistics = self._by_writer(np.add, self._statistics(known).T).T
        self.models = self.background.log_ratios(statistics, self.relevance)
        return self

    def pair_scores(self, first: Embeddings, second: Embeddings) -> np.ndarray:
        """Each takes a turn as the writer."""
        return (self._one_way(first, second) + self._one_way(second, first).T) / 2

    def _writer_scores(self, queries: Embeddings) -> np.ndarray:
        return queries.vectors @ self.models.T

    def _one_way(self, queries: Embeddings, known: Embeddings) -> np.ndarray:
        models = (
            self.background.log_ratios(self._statistics(known[rows]), self.relevance)
            for rows in blocks(len(known), 250)
        )
        return np.hstack([queries.vectors @ some.T for some in models])

    def _statistics(self, embeddings: Embeddings) -> np.ndarray:
        return embeddings.vectors * (embeddings.amounts[:, None] * np.float32(self.points_per_word))
