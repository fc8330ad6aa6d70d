"""What every pen reader returns."""

from dataclasses import dataclass

import numpy as np

from scribal.formats import tablet

X, Y, DT, STARTS_STROKE = range(4)  # the columns of `Ink.points`
MAX_POINTS = 1_000_000  # nearly three hours of writing at 100 points a second


@dataclass(frozen=True)
class Ink:
    """The points where the pen touched the surface, in the order written."""

    xy: np.ndarray  # (n, 2) in the file's units, y downward
    seconds: np.ndarray | None  # (n,) float64, as stored: clocks jump and run backwards
    starts_stroke: np.ndarray  # (n,) bool

    def __post_init__(self) -> None:
        if not len(self.xy):
            raise ValueError("it holds no pen strokes")
        if len(self.xy) > MAX_POINTS:
            raise ValueError(f"it is over the limit of {MAX_POINTS:,} points")
        channels = [self.xy] if self.seconds is None else [self.xy, self.seconds]
        if not all((np.abs(channel) < 1e18).all() for channel in channels):
            raise ValueError("it holds a value that is not a finite number")

    @classmethod
    def of(cls, points: np.ndarray) -> Ink:
        """From `points`, without their times."""
        return cls(points[:, [X, Y]].astype(float), None, np.append(True, points[1:, STARTS_STROKE] > 0))

    @classmethod
    def from_tablet(cls, xy: np.ndarray, seconds: np.ndarray | None, down: np.ndarray, starts: np.ndarray) -> Ink:
        """From all that a tablet reported: less the points in the air, and with phantom points at 0, 0 mended."""
        ink = cls(xy[down], None if seconds is None else seconds[down], starts[down])
        lost = tablet.phantoms(ink.xy)
        if not lost.any():
            return ink
        xy = tablet.bridged(ink.xy, lost, ink.starts_stroke)
        kept = ~np.isnan(xy[:, 0])
        return cls(xy[kept], None if ink.seconds is None else ink.seconds[kept], ink.starts_stroke[kept])

    def points(self) -> np.ndarray:
        """(n, 4) float32: x, y, seconds since the previous point (NaN if unknown), and 1 where a stroke starts.

        Intervals survive float32; clock readings would not.
        """
        intervals = np.full(len(self.xy), np.nan) if self.seconds is None else np.diff(self.seconds, prepend=np.nan)
        return np.column_stack([self.xy, intervals, self.starts_stroke]).astype(np.float32)


def resampled(points: np.ndarray, factor: float) -> np.ndarray:
    """`Ink.points` as a tablet with `factor` times the sampling rate would give them. Strokes keep their ends."""
    firsts = np.union1d(np.flatnonzero(points[:, STARTS_STROKE]), [0])
    spans = np.diff(firsts, append=len(points)) - 1
    steps = np.maximum(np.rint(spans * factor), spans > 0).astype(int)
    stroke = np.repeat(np.arange(len(firsts)), steps + 1)
    step = np.arange(len(stroke)) - (np.cumsum(steps + 1) - steps - 1)[stroke]
    places = firsts[stroke] + step * (spans / steps.clip(1))[stroke]
    clock = np.nancumsum(points[:, DT], dtype=float)
    x, y, seconds = (np.interp(places, np.arange(len(points)), track) for track in (points[:, X], points[:, Y], clock))
    return Ink(np.column_stack([x, y]), seconds if clock.any() else None, step == 0).points()


def stroke_starts(lengths: list[int]) -> np.ndarray:
    """`Ink.starts_stroke` for strokes of these lengths; empty ones vanish."""
    starts = np.zeros(sum(lengths) + 1, bool)
    starts[np.cumsum([0, *lengths])] = True
    return starts[:-1]
