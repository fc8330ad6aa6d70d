"""Training-free local features of pen files: the direction and speed of the pen over a few moments."""

from collections.abc import Sequence

import numpy as np

from scribal.formats.ink import Ink

_FRAMES_PER_SIZE = 8  # frames while the pen travels one size of the writing, on average
_LIFT_FRAMES = 2
_MOST_FEATURES = 100_000
_DIRECTIONS = 8
_CONTEXT = np.array([-6, -4, -3, -2, -1, 0, 1, 2, 3, 4, 6])
FEATURES = len(_CONTEXT) * (_DIRECTIONS + 4)


def movement_features(files: Sequence[Ink]) -> np.ndarray:
    """(frames, FEATURES) for the files of one document.

    Lengths are measured in the size of the writing, and time by how far the pen travels. So units, sampling rates and
    clocks do not matter, only that a stroke's points are evenly spaced in time.
    """
    xy, lifted = np.concatenate([ink.xy for ink in files]), np.concatenate([ink.starts_stroke for ink in files])
    moves = np.diff(xy, axis=0, prepend=xy[:1]) * ~lifted[:, None]
    size = _writing_size(moves[:, 1], lifted)
    frames = min(np.hypot(*moves.T).sum() / size * _FRAMES_PER_SIZE, 8 * len(xy)) if size else 0
    if frames < len(_CONTEXT):
        return np.empty((0, FEATURES), np.float32)
    durations = np.where(lifted, _LIFT_FRAMES, frames / (~lifted).sum())
    clock = durations.cumsum()
    ticks = np.arange(clock[0], clock[-1])
    vx, vy, air = (np.diff(np.interp(ticks, clock, track)) for track in (*xy.T, (durations * lifted).cumsum()))
    channels = _channels(np.column_stack([vx, vy]) * (_FRAMES_PER_SIZE / size), air.clip(0, 1)[:, None])
    centres = np.arange(0, len(channels), -(-len(channels) // _MOST_FEATURES))
    return channels[(centres[:, None] + _CONTEXT).clip(0, len(channels) - 1)].reshape(len(centres), -1)


def _writing_size(rises: np.ndarray, lifted: np.ndarray) -> float:
    """The height of the up- or downstroke in which half of all vertical travel lies."""
    turning = np.flatnonzero((rises != 0) | lifted)
    starts = turning[np.diff(np.sign(rises[turning]), prepend=2) != 0]
    runs = np.sort(np.abs(np.add.reduceat(rises, starts)))
    return float(runs[np.searchsorted(runs.cumsum(), runs.sum() / 2)])


def _channels(velocity: np.ndarray, air: np.ndarray) -> np.ndarray:
    speed = np.hypot(*velocity.T)[:, None]
    heading = np.arctan2(velocity[:, 1:], velocity[:, :1]) * (_DIRECTIONS / 2 / np.pi)
    off_course = np.abs((heading - np.arange(_DIRECTIONS) + _DIRECTIONS / 2) % _DIRECTIONS - _DIRECTIONS / 2)
    travel = np.sqrt((1 - off_course).clip(0) * speed.clip(0, 4) * (1 - air))
    return np.hstack([travel, 0.7 * air, 0.7 * air * np.tanh(velocity / 4), np.exp(-2 * speed)]).astype(np.float32)
