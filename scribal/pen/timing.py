"""A recording's sampling rate, and what stands in for it where a file has no clock."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from scribal.formats.ink import DT, STARTS_STROKE, Ink, resampled

LONGEST_PAUSE = 2.0  # seconds; clocks jump, and a long rest would flatten the rest of its window
NOMINAL_INTERVAL = 0.01  # seconds, where a file has no times and between files


def typical_interval(files: Iterable[np.ndarray]) -> float:
    """Seconds between the points of a stroke, in most of these files' `Ink.points`."""
    intervals = [interval for points in files if (interval := sampling_interval(points))]
    return max(round(float(np.median(intervals)), 5), 1e-5) if intervals else NOMINAL_INTERVAL


def sampling_interval(points: np.ndarray) -> float | None:
    """Seconds between the points of a stroke; None without a clock.

    It is a mean, because clocks often tick more coarsely than the pen is sampled.
    """
    intervals = points[points[:, STARTS_STROKE] == 0, DT]
    intervals = intervals[(intervals >= 0) & (intervals < 0.2)]
    return float(intervals.mean()) if len(intervals) >= 8 and intervals.any() else None


def with_rate(ink: Ink, factor: float) -> Ink:
    """As a tablet with `factor` times the sampling rate would give it."""
    points = resampled(ink.points(), factor)
    timed = not np.isnan(points[:, DT]).all()
    return replace(Ink.of(points), seconds=np.nancumsum(points[:, DT], dtype=float) if timed else None)
