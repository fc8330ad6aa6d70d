"""A population's own ratios as a Tippett plot, which shows how often each strength of evidence misleads."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scribal.scoring.ratios import DECISIVE, Pairs, RatioCurve, cllr

REACH = 3  # log10 ratios, to each side
_SIMILAR_RELIABILITY = 0.12
_FEWEST_SIMILAR = 50  # pairs of each kind


@dataclass(frozen=True)
class Tippett:
    genuine: np.ndarray  # log10 ratios of pairs by one writer
    impostor: np.ndarray  # and by two
    is_like_case: bool  # the pairs have about as much writing as the case

    @classmethod
    def of(cls, curve: RatioCurve, genuine: Pairs, impostor: Pairs, reliability: float | None) -> Self:
        """From the pairs of about this reliability, if there are enough."""
        if reliability is not None:
            similar = [
                own[np.abs(own.reliabilities - reliability) < _SIMILAR_RELIABILITY] for own in (genuine, impostor)
            ]
            if min(map(len, similar)) >= _FEWEST_SIMILAR:
                return cls(curve.of_pairs(similar[0]), curve.of_pairs(similar[1]), True)
        return cls(curve.of_pairs(genuine), curve.of_pairs(impostor), False)

    @property
    def cllr(self) -> float:
        return cllr(self.genuine, self.impostor)

    @property
    def wrongly_different(self) -> float:
        return float(np.mean(self.genuine <= -DECISIVE))

    @property
    def wrongly_same(self) -> float:
        return float(np.mean(self.impostor >= DECISIVE))

    def curves(self) -> list[list[tuple[float, float]]]:
        """For each kind of pair: log10 ratios, each with the share of the pairs that reach it."""
        grid = np.linspace(-REACH, REACH, 161)
        shares = [(ratios >= grid[:, None]).mean(1) for ratios in (self.genuine, self.impostor)]
        return [list(zip(grid.tolist(), own.tolist(), strict=True)) for own in shares]
