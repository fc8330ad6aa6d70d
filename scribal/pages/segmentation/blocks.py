"""Strands sorted into blocks that each run one way, and joined into lines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scribal.pages.segmentation.geometry import levelling, mapped, weighted_median
from scribal.pages.segmentation.strands import Strand

# Lengths are in line heights; a short word is about three long.
_SAME_WAY = np.radians(22)
_SHORTEST_BLOCK = 8  # beside the main one
_LEVEL = np.radians(2)  # less skew than this is the writer's own, and stays
_UPRIGHT_PRIOR, _UPRIGHT_LENGTH = 0.2, 4  # see `_is_reversed`
_WIDEST_GAP = 3  # within a line
_MOST_STRANDS = 3000


@dataclass(frozen=True)
class Block:
    angle: float  # of its lines on the page, in radians with y downward
    lines: list[list[Strand]]  # from the top

    @property
    def strands(self) -> list[Strand]:
        return [strand for line in self.lines for strand in line]

    @property
    def height(self) -> float:
        """Of its usual line, in cells."""
        return weighted_median(np.array([strand.height for strand in self.strands]), _lengths(self.strands))


def blocks_of(strands: Sequence[Strand], join: bool = True) -> list[Block]:
    """The longest first. Without `join`, each strand is a line."""
    left = sorted(strands, key=lambda strand: -strand.length)[:_MOST_STRANDS]
    groups: list[tuple[float, list[Strand]]] = []
    while left:
        angle, members = _commonest_way(left)
        taken = set(members)
        left = [strand for strand in left if strand not in taken]
        if not groups or _lengths(members).sum() >= _SHORTEST_BLOCK:
            groups.append((angle, members))
        else:  # a word or two do not show their direction
            groups[0][1].extend(members)
    return [Block(angle, _lines(members, angle, join)) for angle, members in groups]


def _lengths(strands: Sequence[Strand]) -> np.ndarray:
    return np.array([strand.length for strand in strands])


def _commonest_way(strands: Sequence[Strand]) -> tuple[float, list[Strand]]:
    """The angle that most of the writing has, and the strands that have it."""
    lengths, slopes = _lengths(strands), np.array([strand.slope() for strand in strands])
    apart = np.angle(slopes * slopes[:50, None].conj()) / 2
    alike = np.abs(apart) < _SAME_WAY
    best = int((alike @ lengths).argmax())
    members = alike[best]
    axis = np.angle(slopes[best]) / 2 + weighted_median(apart[best, members], lengths[members] ** 2)
    axis = (axis + np.pi / 2) % np.pi - np.pi / 2  # the nearer of its two ways to upright
    forward = (np.array([strand.direction for strand in strands]) * np.exp(-1j * axis)).real
    if _is_reversed(forward[members], lengths[members], axis):
        axis, forward = axis + np.pi, -forward
    against = members & (forward < -0.75) & (lengths > 4)  # a postscript written with the sheet turned round
    if lengths[against].sum() > 3 * _SHORTEST_BLOCK and (members & ~against).any():
        members = members & ~against
    quarters = np.pi / 2 * np.round(axis / (np.pi / 2))
    is_level = abs(axis - quarters) < max(_LEVEL, 3 / lengths[members].sum() ** 1.5)
    return float(quarters if is_level else axis), [strands[index] for index in np.flatnonzero(members).tolist()]


def _is_reversed(forward: np.ndarray, lengths: np.ndarray, axis: float) -> bool:
    """Most pages come upright, so level writing is turned over only on good evidence, and a word on none."""
    doubt = _UPRIGHT_PRIOR + _UPRIGHT_LENGTH / lengths.sum() if abs(axis) < np.pi / 4 else 0
    return bool(np.average(forward, weights=lengths) < -doubt)


def _lines(strands: Sequence[Strand], angle: float, join: bool) -> list[list[Strand]]:
    """Each strand is continued by the nearest that starts about where it ends."""
    level = [mapped(strand.cells, levelling(angle)) for strand in strands]
    heights = np.array([strand.height for strand in strands])
    starts = np.array([_end(cells, -1, height) for cells, height in zip(level, heights, strict=True)])
    ends = np.array([_end(cells, 1, height) for cells, height in zip(level, heights, strict=True)])
    gap, step = (starts - ends[:, None]).transpose(2, 0, 1) / np.minimum.outer(heights, heights)
    fits = (gap > -0.7) & (gap < _WIDEST_GAP) & (np.abs(step) < 0.5 + 0.08 * gap) & (starts[:, 0] > starts[:, :1])
    following: dict[int, int] = {}
    continuing: set[int] = set()
    for first, second in np.argwhere(fits & join)[(gap + 4 * np.abs(step))[fits & join].argsort()].tolist():
        if first not in following and second not in continuing:
            following[first] = second
            continuing.add(second)
    lines = [[index] for index in range(len(strands)) if index not in continuing]
    for line in lines:
        while line[-1] in following:
            line.append(following[line[-1]])
    lines.sort(key=lambda line: starts[line, 1].mean() + ends[line, 1].mean())
    return [[strands[index] for index in line] for line in lines]


def _end(cells: np.ndarray, way: int, height: float) -> tuple[float, float]:
    """x and y of a level strand's left (-1) or right (1) end."""
    reach = way * cells[:, 0]
    return way * reach.max(), cells[reach > reach.max() - 1.5 * height, 1].mean()
