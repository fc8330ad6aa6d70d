"""How alike two hands are: the cosine of their whitened vectors, adjusted for size and for noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from scribal.encoding.whitening import Whitener, blocks, group_means, unit
from scribal.recognition.descriptors import Description

_SEPARATION_POWER = 0.25
_SIZE_BONUS, _SIZE_SPREAD = 0.08, 0.12  # scans at different resolutions simply go without the bonus


@dataclass(frozen=True)
class Hands:
    """Descriptions side by side."""

    vectors: np.ndarray
    sizes: np.ndarray
    noises: np.ndarray

    @classmethod
    def of(cls, descriptions: Sequence[Description]) -> Self:
        """Vectors are kept in float16, in memory as in a gallery's file."""
        sizes, noises = np.array([(d.size, d.noise) for d in descriptions], np.float32).T.copy()
        return cls(np.array([d.vector for d in descriptions], np.float16), sizes, noises)

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, rows: np.ndarray | slice | list[int]) -> "Hands":
        return Hands(self.vectors[rows], self.sizes[rows], self.noises[rows])

    def __add__(self, other: "Hands") -> "Hands":
        return Hands(*(np.concatenate(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True)))


class Scorer:
    """Fitted on some hands, without their labels."""

    def __init__(self, hands: Hands) -> None:
        self._whitener = Whitener(hands.vectors)

    def whitened(self, hands: Hands) -> np.ndarray:
        return self._whitener(hands.vectors)

    def scores(self, questioned: Hands, known: Hands, owners: np.ndarray | None = None) -> np.ndarray:
        """(questioned, owners in sorted order), or (questioned, known): at most 1, and near 0 for unrelated hands."""
        owners = np.arange(len(known)) if owners is None else owners
        order = owners.argsort(kind="stable")
        known, starts = known[order], np.unique(owners[order], return_index=True)[1]
        means = unit(group_means(self.whitened(known), owners[order]))
        scores = np.empty((len(questioned), len(starts)), np.float32)
        for rows in blocks(len(questioned)):
            some = questioned[rows]
            alike_in_size = np.exp(-0.5 * (np.log(some.sizes[:, None] / known.sizes) / _SIZE_SPREAD) ** 2)
            bonus = _SIZE_BONUS * np.maximum.reduceat(np.nan_to_num(alike_in_size), starts, axis=1)
            # A cosine only says that two hands are unusual in the same way; separation says if they are also close.
            discount = np.minimum.reduceat(separation(some, known), starts, axis=1).clip(1) ** _SEPARATION_POWER
            scores[rows] = (self.whitened(some) @ means.T + bonus) / (1 + _SIZE_BONUS) / discount
        return scores


def separation(first: Hands, second: Hands) -> np.ndarray:
    """(first, second): squared distance over what noise explains. It needs no other hands to judge by."""
    a, b = first.vectors.astype(np.float32), second.vectors.astype(np.float32)
    distances = np.square(a).sum(1)[:, None] + np.square(b).sum(1) - 2 * a @ b.T
    return distances.clip(0) / (first.noises[:, None] + second.noises).clip(1e-9)
