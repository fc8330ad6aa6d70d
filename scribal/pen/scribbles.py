"""Tells pen recordings of handwriting from lines, circles, zigzags, shading and doodles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from scribal.formats.ink import Ink

# No line or page of IAM-OnDB's training forms, CASIA or VNOnDB comes near these.
_MOST_STRAIGHTNESS = 0.96
_LEAST_VARIETY = 0.1
_MOST_OVERDRAWING = 3.0
_LONGEST_STROKE = 80
_FEWEST_RUNS = 8  # up- and downstrokes, for their variety to mean anything
_CELLS_PER_SIZE = 4
_MOST_STEPS = 50_000
_STRETCH = 1500  # steps, or a line or two: one recording may hold many pages that were written on one surface


@dataclass(frozen=True)
class Movement:
    """Measures of a recording that do not depend on its units or sampling rate."""

    straightness: float  # from the strokes' starts to their ends, over the pen's travel
    variety: float  # of the heights of up- and downstrokes: the deviation of their logarithms
    overdrawing: float  # the pen's travel, over the length of the line that it leaves
    stroke_length: float  # in heights of a downstroke, for the stroke in which half of the travel lies

    @classmethod
    def of(cls, ink: Ink) -> Self | None:
        """None if the pen never moves up or down."""
        moves = np.diff(ink.xy, axis=0, prepend=ink.xy[:1]) * ~ink.starts_stroke[:, None]
        steps = np.hypot(*moves.T)
        strokes = np.union1d(np.flatnonzero(ink.starts_stroke), [0])
        rises = moves[moves[:, 1] != 0, 1]
        if not len(rises):
            return None
        runs = np.abs(np.add.reduceat(rises, np.flatnonzero(np.diff(np.sign(rises), prepend=0))))
        size = _weighted_median(runs)
        clear_runs = runs[runs > size / 4]
        return cls(
            straightness=np.hypot(*np.add.reduceat(moves, strokes).T).sum() / steps.sum(),
            variety=np.log(clear_runs[1:-1]).std() if len(clear_runs) >= _FEWEST_RUNS else np.inf,
            overdrawing=_overdrawing(ink.xy, steps, size / _CELLS_PER_SIZE),
            stroke_length=_weighted_median(np.add.reduceat(steps, strokes)) / size,
        )


def why_not_handwriting(inks: Sequence[Ink]) -> str:
    """A clause that says what the recordings hold instead; empty if any of them could be handwriting."""
    reasons = []
    for ink in inks:
        reasons.append(_objection(Movement.of(ink)))
        if not reasons[-1]:
            return ""
    return reasons[0]


def _objection(movement: Movement | None) -> str:
    if movement is None or movement.straightness > _MOST_STRAIGHTNESS:
        return "the pen draws only straight lines"
    if movement.variety < _LEAST_VARIETY:
        return "the pen repeats one shape, such as a circle, loop or zigzag"
    if movement.overdrawing > _MOST_OVERDRAWING:
        return "the pen goes over the same place again and again"
    if movement.stroke_length > _LONGEST_STROKE:
        return "the pen wanders without lifting, for far longer than any word takes"
    return ""


def _overdrawing(xy: np.ndarray, steps: np.ndarray, cell: float) -> float:
    """Points a cell apart along the pen's path, over the cells that they fall in, in a typical stretch of it."""
    travelled = steps.cumsum()
    places = np.arange(0, min(travelled[-1], _MOST_STEPS * cell), cell)
    x, y = (np.floor(np.interp(places, travelled, track) / cell) for track in xy.T)
    stretches = np.array_split(x + 1j * y, max(1, len(places) // _STRETCH))
    return float(np.median([len(cells) / len(np.unique(cells)) for cells in stretches]))


def _weighted_median(lengths: np.ndarray) -> float:
    ordered = np.sort(lengths)
    return float(ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)])
