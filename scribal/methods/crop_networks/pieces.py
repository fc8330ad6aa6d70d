"""DeepWriterID's pseudo-characters: a trace cut at its corners into segments, and those grouped to a letter's width."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from scribal.formats.ink import Ink
from scribal.pen.movement_features import stroke_height

LONGEST_PIECE = 48  # points
COLUMNS = 5
X, Y, STARTS_STROKE, SEGMENT, PIECE = range(COLUMNS)  # of `segmented`'s table; a point of no piece has -1

LETTER = 1.5  # a letter's average height, in heights of an up- or downstroke
REACH = 2  # points to each side, over which bending is measured
LEAST_BENDING = 0.03  # of a corner, in letters
DROPPED = 0.15  # the chance of each segment


def segmented(points: np.ndarray) -> np.ndarray:
    """`Ink.points` -> (points + LONGEST_PIECE, COLUMNS), in letters. The last rows let any piece be cut whole."""
    ink = Ink.of(points)
    xy = (ink.xy - ink.xy[0]) / (LETTER * stroke_height([ink]) or 1)
    starts_segment = ink.starts_stroke | corners(xy, ink.starts_stroke)
    numbers = np.arange(len(xy))
    starts_segment |= (numbers - np.maximum.accumulate(numbers * starts_segment)) % LONGEST_PIECE == 0
    segments = starts_segment.cumsum() - 1
    pieces = _grouped(xy[:, 0], np.flatnonzero(starts_segment))[segments]
    table = np.column_stack([xy, ink.starts_stroke, segments, pieces]).astype(np.float32)
    return np.pad(table, ((0, LONGEST_PIECE), (0, 0)), constant_values=-1)


def corners(xy: np.ndarray, starts_stroke: np.ndarray) -> np.ndarray:
    """(n,) bool: the local maxima of the bending value, within a stroke."""
    strokes, bending = starts_stroke.cumsum(), np.zeros(len(xy) + 2)
    behind, here, ahead = slice(None, -2 * REACH), slice(REACH, -REACH), slice(2 * REACH, None)
    bends = np.abs(xy[ahead] + xy[behind] - 2 * xy[here]).max(1) / (2 * REACH)
    bending[1:-1][here] = bends * (strokes[ahead] == strokes[behind])
    return bending[1:-1] > np.maximum(LEAST_BENDING, np.maximum(bending[:-2], bending[2:]))


def piece_starts(table: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(table[:, PIECE], prepend=-1) > 0)


def _grouped(x: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each segment's piece. A piece ends once it is wider than a letter is high, or before it grows too long."""
    lefts, rights = np.minimum.reduceat(x, starts).tolist(), np.maximum.reduceat(x, starts).tolist()
    pieces: list[int] = []
    piece, left, right, length = 0, np.inf, -np.inf, 0
    for own_left, own_right, own_length in zip(lefts, rights, np.diff(starts, append=len(x)).tolist(), strict=True):
        if right - left > 1 or length + own_length > LONGEST_PIECE:
            piece, left, right, length = piece + 1, np.inf, -np.inf, 0
        left, right, length = min(left, own_left), max(right, own_right), length + own_length
        pieces.append(piece)
    return np.array(pieces)


def drop_segments(cuts: Tensor) -> Tensor:
    """DropSegment on (n, LONGEST_PIECE, COLUMNS): random segments leave their piece, but never all of them."""
    own = Pieces.of(cuts).kept
    segments = (cuts[..., SEGMENT] - cuts[:, :1, SEGMENT]).clamp_min(0).long()
    kept = own & (torch.rand(own.shape, device=cuts.device) >= DROPPED).gather(1, segments)
    kept = torch.where(kept.any(1, keepdim=True), kept, own)
    return torch.cat([cuts[..., :PIECE], torch.where(kept, cuts[..., PIECE], -1)[..., None]], 2)


@dataclass(frozen=True)
class Pieces:
    xy: Tensor  # (n, LONGEST_PIECE, 2), in letters
    kept: Tensor  # (n, LONGEST_PIECE): the points of the piece
    joined: Tensor  # (n, LONGEST_PIECE): those that the pen drew a line to from the one before

    @classmethod
    def of(cls, cuts: Tensor) -> Self:
        """From runs of `segmented`'s rows that begin with a piece."""
        pieces = cuts[..., PIECE]
        first = pieces.gather(1, (pieces >= 0).int().argmax(1, keepdim=True))
        kept = pieces == first
        return cls(cuts[..., X : Y + 1], kept, kept & F.pad(kept, (1, -1)) & (cuts[..., STARTS_STROKE] == 0))
