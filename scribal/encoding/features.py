"""Local features with their positions, so that one extraction serves every region of a document."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from scribal.corpora.document import Region
from scribal.formats.ink import Ink


class Features(Protocol):
    """What a method extracts from a document. Most use `LocalFeatures`."""

    @property
    def amount(self) -> float:
        """How much writing they describe, in short words."""

    @property
    def size(self) -> float:
        """Of the writing, in the scan's pixels from one stroke to the next; NaN if unknown."""

    def within(self, *regions: Region) -> Self:
        """Those that lie in any of the regions."""

    def halves(self) -> tuple[Self, Self]:
        """Two sets that share no writing."""


@dataclass(frozen=True)
class LocalFeatures:
    """Descriptions of small places in a document, in reading order."""

    values: np.ndarray  # (n, ...)
    positions: np.ndarray  # (n, 2): x and y in the source's pixels or units
    parts: np.ndarray  # (n,): which of the document's parts
    amount: float  # of writing, in short words
    points: np.ndarray | None = None  # (n,) for pen: the nearest point's number within its part
    size: float = np.nan  # of the writing, in the scan's pixels

    @classmethod
    def on_page(cls, values: np.ndarray, positions: np.ndarray, amount: float) -> Self:
        """The features of one page."""
        return cls(values, positions, np.zeros(len(values), int), amount)

    @classmethod
    def along(cls, inks: Sequence[Ink], values: np.ndarray, points: np.ndarray, amount: float) -> Self:
        """The features of a document's pen files. `points` count through the files, end to end."""
        lengths = np.array([len(ink.xy) for ink in inks])
        ends = lengths.cumsum()
        points = points.astype(int).clip(0, ends[-1] - 1)
        parts = np.searchsorted(ends, points, side="right")
        positions = np.concatenate([ink.xy for ink in inks])[points]
        return cls(values, positions, parts, amount, points - (ends - lengths)[parts])

    @classmethod
    def joined(cls, parts: Sequence[LocalFeatures], size: float = np.nan) -> Self:
        """A document's features, from those of each of its parts."""
        points = [part.points for part in parts if part.points is not None]
        return cls(
            values=np.concatenate([part.values for part in parts]),
            positions=np.concatenate([part.positions for part in parts]),
            parts=np.repeat(np.arange(len(parts)), [len(part) for part in parts]),
            amount=sum(part.amount for part in parts),
            points=np.concatenate(points) if points else None,
            size=size,
        )

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        values = self.values[rows]
        return replace(
            self,
            values=values,
            positions=self.positions[rows],
            parts=self.parts[rows],
            amount=self.amount * len(values) / max(len(self), 1),
            points=None if self.points is None else self.points[rows],
        )

    def within(self, *regions: Region) -> Self:
        chosen = np.zeros(len(self), bool)
        for region in regions:
            chosen |= self._inside(region)
        return self[chosen]

    def halves(self) -> tuple[Self, Self]:
        middle = (len(self) + 1) // 2
        return self[:middle], self[middle:]

    def _inside(self, region: Region) -> np.ndarray:
        inside = self.parts == region.part
        if region.box is not None:
            left, top, width, height = region.box
            x, y = self.positions.T
            inside &= (x >= left) & (x < left + width) & (y >= top) & (y < top + height)
        if region.points is not None:
            if self.points is None:
                raise ValueError("A range of points is a region of a pen recording; give a page's region as a box.")
            first, stop = region.points
            inside &= (self.points >= first) & (self.points < stop)
        return inside
