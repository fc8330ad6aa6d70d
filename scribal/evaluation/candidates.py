"""Whom held-out items are compared with, and how."""

from functools import cached_property
from typing import Any

import numpy as np

from scribal.corpora.corpus import Corpus
from scribal.encoding.whitening import Whitener, blocks, group_means, unit
from scribal.evaluation.items import documents_of, measure
from scribal.evaluation.metrics import average_precisions
from scribal.formats import Documents


class Candidates:
    """The writers, genders or hands of the `reference` split.

    A classifier scores its own classes. Otherwise an item's score is its cosine to each writer's mean document,
    after whitening on the reference documents, as in a gallery.
    """

    def __init__(self, model: Any, corpus: Corpus, reference: str, task: str = "writer") -> None:
        self.model, self.corpus, self.task = model, corpus, task
        self.documents = documents_of([sample for sample in corpus.split(reference) if getattr(sample, task)])
        self.classifies = reference == "train" and bool(getattr(model, "labels", None))
        self.names: list[str] = model.labels if self.classifies else sorted({item.writer for item in self.documents})
        self.column = {name: index for index, name in enumerate(self.names)}

    def scores(self, documents: Documents, vectors: np.ndarray | None = None) -> np.ndarray:
        """(documents, names). `vectors` are their embeddings, if the caller has them."""
        if self.classifies:
            return self.model.scores(documents)
        vectors = self.model.embed(documents) if vectors is None else vectors
        return self._whitened(vectors) @ self._means.T

    def precisions(
        self, queries: np.ndarray, origins: np.ndarray, others: np.ndarray, writers: np.ndarray
    ) -> np.ndarray:
        """Average precision among the reference documents and the `others`, which are by `writers`.

        Query i is cut from others[origins[i]], which it does not get to find.
        """
        centre = self._vectors.mean(0)  # whitening would raise each document's own noise, which means average away
        searched = unit(np.concatenate([others, self._vectors]) - centre)
        owners = np.array([self.column[writer] for writer in (*writers, *(item.writer for item in self.documents))])
        found = []
        for rows in blocks(len(queries)):
            similarity, own = (queries[rows] - centre) @ searched.T, origins[rows, None] == np.arange(len(owners))
            relevant = (owners[origins[rows], None] == owners) & ~own
            found.append(average_precisions(np.where(own, -np.inf, similarity), relevant))
        return np.concatenate(found)

    @cached_property
    def _vectors(self) -> np.ndarray:
        return measure(self.model.embed, self.documents, self.corpus, "Describing known documents")

    @cached_property
    def _whitened(self) -> Whitener:
        return Whitener(self._vectors)

    @cached_property
    def _means(self) -> np.ndarray:
        return unit(group_means(self._whitened(self._vectors), [self.column[item.writer] for item in self.documents]))
