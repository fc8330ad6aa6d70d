"""Documents as vectors, with what a back end needs to know about each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

MAIN_HEAD = "main"
LEAST_AMOUNT = 1.0  # short words; less than this is too little to judge by


@dataclass(frozen=True)
class Embeddings:
    """One row for each document or region."""

    vectors: np.ndarray  # (n, dimensions); zero where there was no writing
    sizes: np.ndarray  # (n,) of the writing, in the scan's pixels; NaN if unknown
    noises: np.ndarray  # (n,) the squared error to expect of each vector, judged from how its two halves differ
    amounts: np.ndarray  # (n,) of writing, in short words
    votes: Mapping[str, np.ndarray] = field(default_factory=dict)  # (n, labels) from each of a model's classifiers

    @classmethod
    def joined(cls, batches: Sequence[Embeddings]) -> Self:
        return cls(
            vectors=np.concatenate([batch.vectors for batch in batches]),
            sizes=np.concatenate([batch.sizes for batch in batches]),
            noises=np.concatenate([batch.noises for batch in batches]),
            amounts=np.concatenate([batch.amounts for batch in batches]),
            votes={head: np.concatenate([batch.votes[head] for batch in batches]) for head in batches[0].votes},
        )

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> Embeddings:
        votes = {head: own[rows] for head, own in self.votes.items()}
        return Embeddings(self.vectors[rows], self.sizes[rows], self.noises[rows], self.amounts[rows], votes)
