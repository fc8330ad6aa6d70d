"""The inner and outer contours of the ink, and steps along them. All the contour histograms are built on this."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from scribal.pages.ink import with_dark_ink

CONTOUR_PER_WORD = 400  # pixels around a short word at 300 dpi, at the least
_SHORTEST_CONTOUR = 11  # pixels; anything shorter is a speck or a pinhole


def otsu_ink(page: np.ndarray) -> np.ndarray:
    """uint8: 1 on ink and 0 on paper, by Otsu's one threshold for the page, as the published baselines find it."""
    if not np.ptp(page):
        return np.zeros_like(page)
    return cv2.threshold(with_dark_ink(page), 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]


@dataclass(frozen=True)
class Contours:
    """Closed curves, stored end to end so that one array operation serves them all."""

    points: np.ndarray  # (n, 2): x and y
    lengths: np.ndarray  # (curves,): how many points each has
    parts: np.ndarray  # (n,): which page each point is on
    amount: float  # of writing, in short words

    @classmethod
    def traced(cls, pages: Sequence[np.ndarray]) -> Self:
        """Every pixel on the edge of the ink of some grey pages. Each touches the next, at a side or a corner."""
        return cls.around(map(otsu_ink, pages))

    @classmethod
    def around(cls, masks: Iterable[np.ndarray]) -> Self:
        """The same, for pages that are already 1 on ink and 0 on paper."""
        curves, parts = [], []
        for part, mask in enumerate(masks):
            for curve in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
                if len(curve) >= _SHORTEST_CONTOUR:
                    curves.append(curve[:, 0])
                    parts.append(part)
        return cls.of(curves, parts, sum(map(len, curves)) / CONTOUR_PER_WORD)

    @classmethod
    def of(cls, curves: Sequence[np.ndarray], parts: Sequence[int] | np.ndarray, amount: float) -> Self:
        """From each curve's (points, 2) and its page."""
        lengths = np.array([len(curve) for curve in curves], int)
        points = np.concatenate([np.empty((0, 2), np.int32), *curves])
        return cls(points, lengths, np.repeat(np.asarray(parts, int), lengths), amount)

    def ahead(self, steps: int) -> np.ndarray:
        """(n,): the row of the point this many steps on, around each point's own curve. Negative steps go back."""
        rows = np.arange(len(self.points)) + steps
        firsts, stops = self._bounds
        around = np.flatnonzero((rows < firsts) | (rows >= stops))
        firsts, stops = firsts[around], stops[around]
        rows[around] = firsts + (rows[around] - firsts) % (stops - firsts)
        return rows

    def chords(self, steps: int) -> np.ndarray:
        """(n, 2): from each point to the one this many steps on."""
        return self.points.take(self.ahead(steps), axis=0) - self.points

    def polygons(self, tolerance: float) -> Self:
        """Only the corners (Douglas and Peucker). No pixel lies further than `tolerance` from its polygon."""
        firsts = self.lengths.cumsum() - self.lengths
        curves = [self.points[first : first + length] for first, length in zip(firsts, self.lengths, strict=True)]
        corners = [cv2.approxPolyDP(curve, tolerance, closed=True)[:, 0] for curve in curves]
        return self.of(corners, self.parts[firsts], self.amount)

    @cached_property
    def _bounds(self) -> tuple[np.ndarray, np.ndarray]:
        stops = self.lengths.cumsum()
        return np.repeat(stops - self.lengths, self.lengths), np.repeat(stops, self.lengths)
