"""Recordings at one sampling rate, for networks that count points rather than seconds."""

import numpy as np

from scribal.formats.ink import resampled
from scribal.pen.timing import sampling_interval

_MOST_UPSAMPLING = 8  # beyond it the clock is more likely wrong than the tablet slow


def at_interval(points: np.ndarray, interval: float, tolerance: float) -> np.ndarray:
    """`Ink.points` with about `interval` seconds between them.

    They stay as recorded if they have no clock, or if their own interval is within the factor `tolerance`.
    """
    ratio = (sampling_interval(points) or interval) / interval
    return points if 1 / tolerance < ratio < tolerance else resampled(points, min(ratio, _MOST_UPSAMPLING))
