"""Leave-one-out retrieval, as in the ICDAR competitions: each item searches all the others."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scribal.encoding.vectors import blocks
from scribal.evaluation.intervals import mean_with_interval
from scribal.evaluation.items import Described
from scribal.evaluation.metrics import average_precisions
from scribal.scoring.backends import Backend

HARD, SOFT = (2, 3), (5, 10)  # hard top-k: all of the first k are right. Soft: one of them is


@dataclass(frozen=True)
class Ranking:
    """How each query's search went."""

    hits: np.ndarray  # (queries, 10): whether each of the first places is by the query's writer
    precisions: np.ndarray  # each query's average precision
    partners: np.ndarray  # how many of the searched items are by its writer
    writers: np.ndarray

    def metrics(self) -> dict[str, float]:
        """Over the queries that have something to find; for hard top-k, at least k things."""
        results: dict[str, tuple[Any, int]] = {"top1": (self.hits[:, 0], 1), "map": (self.precisions, 1)}
        results |= {f"hard{k}": (self.hits[:, :k].all(1), k) for k in HARD}
        results |= {f"soft{k}": (self.hits[:, :k].any(1), 1) for k in SOFT}
        metrics: dict[str, float] = {}
        for name, (values, needed) in results.items():
            if (answerable := self.partners >= needed).any():
                metrics |= mean_with_interval(name, values[answerable], self.writers[answerable])
        return metrics


def ranking(scores: np.ndarray, queries: Described, searched: Described) -> Ranking:
    """From (queries, searched) scores. A query never finds itself, or anything else of its own document."""
    same_document = queries.documents[:, None] == searched.documents
    relevant = (queries.writers[:, None] == searched.writers) & ~same_document
    scores = np.where(same_document, -np.inf, scores)
    hits = np.zeros((len(scores), max(SOFT)), bool)
    for query, (row, wanted) in enumerate(zip(scores, relevant, strict=True)):
        right, wrong = np.sort(row[wanted])[::-1], np.sort(row[~wanted])
        places = np.arange(len(right)) + len(wrong) - np.searchsorted(wrong, right)  # ties count against the query
        hits[query, places[places < max(SOFT)]] = True
    return Ranking(hits, average_precisions(scores, relevant), relevant.sum(1), queries.writers)


def search(backend: Backend, queries: Described, searched: Described) -> Ranking:
    """The `ranking` by a back end's scores, a block of queries at a time."""
    parts = []
    for rows in blocks(len(queries), 2000):
        some = queries[np.arange(len(queries))[rows]]
        parts.append(ranking(backend.pair_scores(some.embeddings, searched.embeddings), some, searched))
    return Ranking(
        hits=np.concatenate([part.hits for part in parts]),
        precisions=np.concatenate([part.precisions for part in parts]),
        partners=np.concatenate([part.partners for part in parts]),
        writers=queries.writers,
    )
