"""Features of whole strokes, and of the sub-strokes between their highest and lowest points."""

import numpy as np

from scribal.formats.ink import Ink
from scribal.pen.point_features import Strokes, direction_of
from scribal.pen.timing import LONGEST_PAUSE, NOMINAL_INTERVAL

STROKES_PER_WORD = 3
SUBSTROKES_PER_WORD = 8
_SHORTEST_SUBSTROKE = 3  # points
_BIN_OFFSET = 0.25  # of a bin, so that level and upright moves do not lie on an edge between two


def stroke_features(ink: Ink) -> tuple[np.ndarray, np.ndarray]:
    """(strokes, 13) after Liwicki and others (2006), and each stroke's middle point.

    The columns are the roots of its duration, the pauses before and after it, its points, length, width, height,
    total turning, changes of the sense of turning, and up- and downstrokes; then its direction's cosine and sine.
    """
    strokes = Strokes.of(ink)
    firsts, lasts = strokes.firsts, strokes.lasts
    seconds = np.arange(len(ink.xy)) * NOMINAL_INTERVAL if ink.seconds is None else ink.seconds
    intervals = np.diff(seconds, prepend=seconds[0], append=seconds[-1]).clip(0, LONGEST_PAUSE)
    before, after = strokes.legs(1)
    turns = np.angle(direction_of(after * before.conj()) + 0.0)  # adding zero clears a sign that would read as pi

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(strokes.numbers, values)

    sizes = [
        total(intervals[:-1]) - intervals[firsts],
        intervals[firsts],
        intervals[lasts + 1],
        lasts - firsts + 1,
        total(np.abs(before)),
        strokes.spans(strokes.places.real),
        strokes.spans(strokes.places.imag),
        total(np.abs(turns)),
        total(turns * turns[strokes.ahead(1)] < 0),
        total((after.imag < 0) & (before.imag >= 0)),
        total((after.imag > 0) & (before.imag <= 0)),
    ]
    direction = direction_of(strokes.places[lasts] - strokes.places[firsts])
    return np.column_stack([*np.sqrt(np.maximum(sizes, 0)), direction.real, direction.imag]), (firsts + lasts) // 2


def substrokes(ink: Ink, samples: int) -> tuple[np.ndarray, np.ndarray]:
    """(sub-strokes, samples) as x + iy, evenly spaced in time, and each one's middle point."""
    strokes = Strokes.of(ink)
    rises = strokes.legs(1)[1].imag
    moving = np.flatnonzero(rises)
    reversals = moving[1:][np.diff(np.sign(rises[moving])) != 0]
    cuts = np.unique(np.concatenate([strokes.firsts, strokes.lasts, reversals]))
    firsts, lasts = cuts[:-1], cuts[1:]
    kept = lasts - firsts >= _SHORTEST_SUBSTROKE - 1  # this also drops the jump from one stroke to the next
    firsts, lasts = firsts[kept], lasts[kept]
    times = np.linspace(firsts, lasts, samples, axis=1)
    return np.interp(times, np.arange(len(rises)), strokes.places), (firsts + lasts) // 2


def direction_histograms(curves: np.ndarray, bins: int) -> np.ndarray:
    """(curves, 3 * bins): where the offset from the centroid, the velocity and the acceleration point.

    Each sample counts by its magnitude, and each of the three histograms has unit length.
    """
    histograms = []
    for moves in (curves - curves.mean(1, keepdims=True), np.diff(curves), np.diff(curves, 2)):
        moves = moves.astype(np.complex64)
        cells = np.floor(np.angle(moves) * (bins / (2 * np.pi)) + _BIN_OFFSET).astype(int) % bins
        cells += bins * np.arange(len(curves))[:, None]
        histograms.append(np.bincount(cells.ravel(), np.abs(moves).ravel(), len(curves) * bins).reshape(-1, bins))
    stacked = np.stack(histograms, axis=1)
    lengths = np.linalg.norm(stacked, axis=2, keepdims=True)
    # A straight run at one speed has no acceleration but rounding, which must not be scaled up.
    lengths = np.maximum(lengths, 1e-6 * lengths.max(1, keepdims=True)).clip(1e-30)
    return (stacked / lengths).reshape(len(curves), 3 * bins)
