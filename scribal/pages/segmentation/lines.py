"""A found line of handwriting: its outline in the source, and what sorts it into a hand."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scribal.pages.segmentation.block_ink import BlockInk
from scribal.pages.segmentation.styles import line_samples, shipped_styles

_LEAST_AMOUNT = 0.25  # short words; less is a speck or a comma
_ADJOINING = 1.2  # heights of blank between neighbouring lines, at most


@dataclass(frozen=True, eq=False)
class Line:
    part: int
    block: BlockInk
    label: int  # in the block's `owners`
    points: np.ndarray  # (n, 2) on the outline of its ink, in the block's pixels
    amount: float  # short words
    style: np.ndarray

    @cached_property
    def polygon(self) -> np.ndarray:
        """(n, 2) x and y in the source's pixels: along the top and bottom of the ink, in steps of the line's height."""
        x, y = self.points[self.points[:, 0].argsort()].T
        starts = np.unique(x // self.height, return_index=True)[1]
        sides = np.column_stack([x[starts] - 1, np.maximum.reduceat(x, starts) + 2]).ravel()
        sides = np.maximum.accumulate(sides)
        top = np.column_stack([sides, np.minimum.reduceat(y, starts).repeat(2) - 1])
        bottom = np.column_stack([sides, np.maximum.reduceat(y, starts).repeat(2) + 2])
        return self.block.ink.in_source(np.concatenate([top, bottom[::-1]]))

    @property
    def baseline(self) -> np.ndarray:
        """(2, 2): its ends in the source's pixels."""
        x, y = self.points.T
        ends = np.array([x.min(), x.max()])
        middle = np.polyval(np.polyfit(x, y, deg=int(np.ptp(x) > 4 * self.height)), ends)
        return self.block.ink.in_source(np.column_stack([ends, middle + self.height / 4]))

    @property
    def box(self) -> list[int]:
        """x, y, width and height in the source's pixels."""
        polygon = self.polygon
        low = np.floor(polygon.min(0)).clip(0)
        high = np.minimum(np.ceil(polygon.max(0)), self.block.source_size)
        return [int(value) for value in (*low, *(high - low).clip(1))]

    @property
    def height(self) -> float:
        """In the block's pixels."""
        return float(self.block.heights[self.label - 1])


def lines_of(block: BlockInk, part: int) -> list[Line]:
    samples = line_samples(block)
    styles = shipped_styles().styles(samples)
    lines = []
    for index, points in enumerate(samples.by_line(samples.points)):
        if samples.amounts[index] >= _LEAST_AMOUNT and len(points):
            lines.append(Line(part, block, index + 1, points, float(samples.amounts[index]), styles[index]))
    return lines


def adjoining(lines: list[Line]) -> np.ndarray:
    """(lines, lines) bool: which are next to each other in one block."""
    low = np.array([line.points.min(0) - _ADJOINING * line.height / 2 for line in lines])
    high = np.array([line.points.max(0) + _ADJOINING * line.height / 2 for line in lines])
    blocks = np.array([id(line.block) for line in lines])
    return ((low[:, None] < high) & (high[:, None] > low)).all(2) & (blocks[:, None] == blocks)
