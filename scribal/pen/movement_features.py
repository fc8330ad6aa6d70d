"""Training-free local features of pen files: the direction and speed of the pen over a few moments."""

import math
from collections.abc import Sequence

import numpy as np

from scribal.formats.ink import Ink

_FRAMES_PER_SIZE = 8  # frames while the pen travels one size of the writing, on average
_LIFT_FRAMES = 2
_FRAMES_PER_WORD = 60  # in a short word
_MOST_FEATURES = 100_000
_DIRECTIONS = 8
_CONTEXT = np.array([-6, -4, -3, -2, -1, 0, 1, 2, 3, 4, 6])
FEATURES = len(_CONTEXT) * (_DIRECTIONS + 4)


def movement_features(files: Sequence[Ink]) -> tuple[np.ndarray, np.ndarray, float]:
    """For the files of one document: (frames, FEATURES), each frame's point, and the `writing_amount`.

    Lengths are measured in the size of the writing, and time by how far the pen travels. So units, sampling rates and
    clocks do not matter, only that a stroke's points are evenly spaced in time.
    """
    xy, lifted = _joined(files)
    size, durations = _size_and_durations(xy, lifted)
    if not size:
        return np.empty((0, FEATURES), np.float32), np.empty(0, int), 0.0
    clock = durations.cumsum()
    ticks = np.arange(clock[0], clock[-1])

    def change_per_frame(track: np.ndarray) -> np.ndarray:
        return np.diff(np.interp(ticks, clock, track))

    velocity = np.column_stack([change_per_frame(xy[:, 0]), change_per_frame(xy[:, 1])]) * (_FRAMES_PER_SIZE / size)
    air = change_per_frame((durations * lifted).cumsum()).clip(0, 1)
    channels = _channels(velocity, air[:, None])
    centres = np.arange(0, len(channels), math.ceil(len(channels) / _MOST_FEATURES))
    values = channels[(centres[:, None] + _CONTEXT).clip(0, len(channels) - 1)].reshape(len(centres), -1)
    return values, np.searchsorted(clock, ticks[centres]), len(channels) / _FRAMES_PER_WORD


def writing_amount(files: Sequence[Ink]) -> float:
    """In short words, by how far the pen travels for the size of its writing."""
    return float(_size_and_durations(*_joined(files))[1].sum()) / _FRAMES_PER_WORD


def stroke_height(files: Sequence[Ink]) -> float:
    """Of a typical up- or downstroke, in the files' units; 0 if the pen hardly moves."""
    return _size_and_durations(*_joined(files))[0]


def _joined(files: Sequence[Ink]) -> tuple[np.ndarray, np.ndarray]:
    return np.concatenate([ink.xy for ink in files]), np.concatenate([ink.starts_stroke for ink in files])


def _size_and_durations(xy: np.ndarray, lifted: np.ndarray) -> tuple[float, np.ndarray]:
    """The size of the writing, and the frames that it takes to reach each point. Zeros if the pen hardly moves."""
    moves = np.diff(xy, axis=0, prepend=xy[:1]) * ~lifted[:, None]
    size = _writing_size(moves[:, 1], lifted)
    frames = min(np.hypot(*moves.T).sum() / size * _FRAMES_PER_SIZE, 8 * len(xy)) if size else 0
    if frames < len(_CONTEXT):
        return 0.0, np.zeros(len(xy))
    return size, np.where(lifted, _LIFT_FRAMES, frames / (~lifted).sum())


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
