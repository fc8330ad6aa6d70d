"""The classic features of each pen point, after Schlapbach, Liwicki and Bunke (2008).

Lengths are in the file's units and time in points, so they compare only between recordings from one kind of tablet.
Speeds and distances are given as square roots, which are nearer to Gaussian.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from scribal.formats.ink import Ink

POINTS_PER_WORD = 100  # in a short word, at a tablet's usual rate
_VICINITY = 3  # points on either side
_TREND = 25  # points on either side, over which the drift along the line is averaged
_MOST_CELLS = 2**20  # of the map of nearby ink, along each side


@dataclass(frozen=True)
class Strokes:
    """A recording's points as complex numbers, and steps that stop at the ends of each stroke."""

    places: np.ndarray  # (points,) x + iy
    firsts: np.ndarray  # (strokes,) each one's first point
    lasts: np.ndarray
    numbers: np.ndarray  # (points,) each one's stroke

    @classmethod
    def of(cls, ink: Ink) -> Self:
        starts = np.append(True, ink.starts_stroke[1:])
        firsts = np.flatnonzero(starts)
        x, y = (ink.xy - ink.xy[0]).T
        return cls(x + 1j * y, firsts, np.append(firsts[1:], len(starts)) - 1, starts.cumsum() - 1)

    def ahead(self, steps: int) -> np.ndarray:
        """For each point, the one this many steps on. Negative steps go back."""
        wanted = np.arange(steps, len(self.places) + steps)
        if steps > 0:
            return np.minimum(wanted, self.lasts[self.numbers])
        return np.maximum(wanted, self.firsts[self.numbers])

    def legs(self, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """The pen's movement over this many steps up to each point, and on from it."""
        return self.places - self.places[self.ahead(-steps)], self.places[self.ahead(steps)] - self.places

    def spans(self, values: np.ndarray) -> np.ndarray:
        """(strokes,): the range of some values of the points within each."""
        return np.maximum.reduceat(values, self.firsts) - np.minimum.reduceat(values, self.firsts)

    def usual_height(self) -> float:
        """Of the stroke that the median point lies in; 1 if that is flat."""
        return float(np.median(self.spans(self.places.imag)[self.numbers])) or 1.0


def basic_features(strokes: Strokes, gap: int) -> np.ndarray:
    """(points, 5): speed, and the cosine and sine of the heading and of the turn, across `gap` points either way."""
    before, after = strokes.legs(gap)
    heading, turn = direction_of(before + after), direction_of(after * before.conj())
    return np.column_stack([np.sqrt(np.abs(before + after)), heading.real, heading.imag, turn.real, turn.imag])


def vicinity_features(strokes: Strokes) -> np.ndarray:
    """(points, 5): aspect, curliness, linearity, and the slope's cosine and sine, of the few points around each."""
    around = strokes.places[np.stack([strokes.ahead(steps) for steps in range(-_VICINITY, _VICINITY + 1)])]
    width, height = np.ptp(around.real, axis=0), np.ptp(around.imag, axis=0)
    size, slope = np.maximum(width, height), direction_of(around[-1] - around[0])
    aspect = ratio(height - width, height + width)
    curliness = ratio(np.abs(np.diff(around, axis=0)).sum(0), size)
    off_line = ((around - around[0]) * slope.conj()).imag
    linearity = ratio(np.sqrt(np.square(off_line).mean(0)), size)
    return np.column_stack([aspect, curliness, linearity, slope.real, slope.imag])


def dynamic_features(strokes: Strokes, gap: int) -> np.ndarray:
    """(points, 7): velocity along x and y, acceleration and its two parts, and the position less its trend."""
    before, after = strokes.legs(gap)
    rows = np.arange(len(strokes.places))
    firsts, stops = np.maximum(rows - _TREND, 0), np.minimum(rows + _TREND + 1, len(rows))
    totals = np.append(0, strokes.places.cumsum())
    detrended = strokes.places - (totals[stops] - totals[firsts]) / (stops - firsts)
    velocity, acceleration, position = map(_root, (before + after, after - before, detrended))
    columns = velocity.real, velocity.imag, np.abs(acceleration), acceleration.real, acceleration.imag
    return np.column_stack([*columns, position.real, position.imag])


def ink_map_features(strokes: Strokes) -> np.ndarray:
    """(points, 9): how the nearby points, whenever written, are shared among the 3 x 3 squares around each."""
    squares = strokes.places / (strokes.usual_height() / 3)
    x, y = (np.floor(axis).clip(-_MOST_CELLS, _MOST_CELLS).astype(int) for axis in (squares.real, squares.imag))
    row = 4 * _MOST_CELLS
    inked, square_of, counts = np.unique(y * row + x, return_inverse=True, return_counts=True)
    wanted = inked[:, None] + np.add.outer([-row, 0, row], [-1, 0, 1]).ravel()
    found = np.minimum(np.searchsorted(inked, wanted), len(inked) - 1)
    nearby = counts[found] * (inked[found] == wanted)
    return np.sqrt(nearby / nearby.sum(1, keepdims=True))[square_of]


def seven_features(strokes: Strokes, gap: int) -> np.ndarray:
    """(points, 7), as Venugopal and Sundaram use: the basic five, with the vicinity's aspect and curliness."""
    return np.hstack([basic_features(strokes, gap), vicinity_features(strokes)[:, :2]])


def all_features(strokes: Strokes, gap: int) -> np.ndarray:
    """(points, 26)."""
    on_line = [basic_features(strokes, gap), dynamic_features(strokes, gap), vicinity_features(strokes)]
    return np.hstack([*on_line, ink_map_features(strokes)])


def direction_of(moves: np.ndarray) -> np.ndarray:
    """Complex numbers at unit length; zero stays zero."""
    return ratio(moves, np.abs(moves))


def ratio(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For values that are zero wherever their size is."""
    return values * (1 / np.where(sizes > 0, sizes, 1))


def _root(moves: np.ndarray) -> np.ndarray:
    return ratio(moves, np.sqrt(np.abs(moves)))
