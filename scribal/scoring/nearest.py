"""Scoring sets of small pieces: each questioned piece finds its nearest known one."""

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.encoding.vectors import blocks
from scribal.scoring.backends import Backend

_PRODUCTS_IN_CACHE = 2**18
_MEMBER_SCALE = 2**-10


def set_vectors(sets: np.ndarray) -> np.ndarray:
    """Sets of unit vectors (n, members, dimensions), each as one vector: their mean, then the members scaled down.

    The members' order means nothing. So whatever compares such vectors directly, as t-SNE does, sees mainly the mean.
    """
    return np.hstack([sets.mean(1), _MEMBER_SCALE * sets.reshape(len(sets), -1)])


class NearestMembers(Backend):
    """For `set_vectors`. A score is the mean cosine of one set's members to their nearest matches in the other."""

    def __init__(self, members: int) -> None:
        self.members = members

    def pair_scores(self, first: Embeddings, second: Embeddings) -> np.ndarray:
        """Each set takes a turn as the questioned one."""
        scores, searched = np.empty((len(first), len(second)), np.float32), self._sets(second)
        for row, members in enumerate(self._sets(first)):
            for columns in self._blocks(len(second)):
                cosines = self._cosines(searched[columns], members)
                scores[row, columns] = (cosines.max(1).mean(1) + cosines.max(2).mean(1)) / 2
        return scores

    def _writer_scores(self, queries: Embeddings) -> np.ndarray:
        """A piece may find its match in any of a writer's documents."""
        known, rows = self._sets(self.known), []
        for members in self._sets(queries):
            nearest = np.concatenate([self._cosines(known[some], members).max(1) for some in self._blocks(len(known))])
            rows.append(self._by_writer(np.maximum, nearest.T).mean(0))
        return np.array(rows)

    def _sets(self, embeddings: Embeddings) -> np.ndarray:
        rows = embeddings.vectors.astype(np.float32, copy=False).reshape(len(embeddings), 1 + self.members, -1)
        return rows[:, 1:] / _MEMBER_SCALE

    def _blocks(self, sets: int) -> list[slice]:
        return blocks(sets, max(1, _PRODUCTS_IN_CACHE // self.members**2))

    def _cosines(self, sets: np.ndarray, members: np.ndarray) -> np.ndarray:
        """(sets, their members, `members`)."""
        return (sets.reshape(-1, sets.shape[2]) @ members.T).reshape(len(sets), self.members, self.members)
