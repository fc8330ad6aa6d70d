"""A short vector for each line's style, and the model of how these vary within a hand and between hands.

The model is two-covariance PLDA (Ioffe, 2006), whose noise falls with the amount of writing in a line.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import cv2
import numpy as np

from scribal.pages.ink import INK
from scribal.pages.segmentation.block_ink import BlockInk
from scribal.pages.segmentation.line_maps import WEIGHTS
from scribal.pages.segmentation.sift import outline_points, sift_at

STYLES_FILE = "styles.npz"
WORD = 5.8  # the length of a short word's outline, in line heights
AXES = 28  # of the local features, kept for their covariance
_MOST_POINTS = 14_000
_PEN = 3  # values at the end of a raw style
_DIMENSIONS = 40
_SHRINKAGE = 0.1  # of the within-hand covariance towards its mean variance


@dataclass(frozen=True)
class LineSamples:
    """Of one block. Lines are counted from 0."""

    values: np.ndarray  # (n, FEATURES)
    points: np.ndarray  # (n, 2) x and y in the block
    lines: np.ndarray  # (n,)
    amounts: np.ndarray  # (lines,) short words
    pens: np.ndarray  # (lines, _PEN) logarithms of the strokes' width and darkness, and of the line's height

    def by_line(self, rows: np.ndarray) -> list[np.ndarray]:
        starts = np.bincount(self.lines, minlength=len(self.amounts)).cumsum()[:-1]
        return np.split(rows[self.lines.argsort(kind="stable")], starts)


def line_samples(block: BlockInk) -> LineSamples:
    count = len(block.heights)
    ink = block.ink.image
    points = outline_points(ink)
    lines = block.owners[points[:, 1], points[:, 0]].astype(int)
    outline = np.bincount(lines, minlength=count + 1)[1:]
    pixels = np.flatnonzero(ink >= INK)
    owners = block.owners.ravel()[pixels]
    area = np.bincount(owners, minlength=count + 1)[1:] + 1
    peaks = cv2.dilate(block.darkness, np.ones((3, 3), np.uint8)).ravel()[pixels]
    darkness = np.bincount(owners, peaks, count + 1)[1:] / area
    pens = np.log([area / (outline + 1) / block.scale, darkness + 10, block.heights / block.scale]).T
    chosen = np.flatnonzero(lines)[:: max(2, len(points) // _MOST_POINTS + 1)]
    amounts = outline / (WORD * block.heights)
    return LineSamples(sift_at(ink, points[chosen]), points[chosen], lines[chosen] - 1, amounts, pens)


def raw_styles(samples: LineSamples, axes: np.ndarray) -> np.ndarray:
    """A row for each line: the root of its features' second moments along `axes`, then its pen."""
    projected = samples.values @ axes
    moments = np.zeros((len(samples.amounts), AXES, AXES), np.float32)
    for line, own in enumerate(samples.by_line(projected)):
        moments[line] = own.T @ own / max(len(own), 1)
    variances, directions = np.linalg.eigh(moments)
    roots = (directions * np.sqrt(variances.clip(0))[:, None]) @ directions.mT
    return np.column_stack([roots[:, *np.triu_indices(AXES)], samples.pens])


@dataclass(frozen=True)
class StyleModel:
    axes: np.ndarray  # (FEATURES, AXES)
    mean: np.ndarray  # of raw styles
    projection: np.ndarray  # to where the lines of a hand vary alike and independently in each dimension
    between: np.ndarray  # the variance of hands in each of those dimensions
    noise: np.ndarray  # a line's variance is noise[0] + noise[1] / its amount

    def styles(self, samples: LineSamples) -> np.ndarray:
        return (raw_styles(samples, self.axes) - self.mean) @ self.projection

    def variances(self, amounts: np.ndarray) -> np.ndarray:
        return self.noise[0] + self.noise[1] / amounts.clip(0.05)

    @classmethod
    def fitted(cls, hands: Sequence[LineSamples]) -> Self:
        """Each of `hands` is a block in one hand."""
        values = np.concatenate([hand.values[::20] for hand in hands])
        axes = np.linalg.eigh(values.T @ values)[1][:, -AXES:]
        styles = [raw_styles(hand, axes)[hand.amounts > 2] for hand in hands]
        amounts = [hand.amounts[hand.amounts > 2] for hand in hands]
        means = np.array([np.average(own, 0, weights) for own, weights in zip(styles, amounts, strict=True)])
        residuals = np.concatenate([own - mean for own, mean in zip(styles, means, strict=True)])
        weights, mean = np.concatenate(amounts), means.mean(0)
        within = np.cov(residuals.T, aweights=weights)
        shapes = np.arange(len(mean) - _PEN)
        within[shapes, shapes] += _SHRINKAGE * within[shapes, shapes].mean()
        whitening = np.linalg.inv(np.linalg.cholesky(within)).T
        between, directions = np.linalg.eigh(np.cov(((means - mean) @ whitening).T))
        projection = whitening @ directions[:, -_DIMENSIONS:]
        slope, floor = np.polyfit(1 / weights, np.square(residuals @ projection).mean(1), 1, w=np.sqrt(weights))
        return cls(axes, mean, projection, between[-_DIMENSIONS:], np.array([max(floor, 0), slope]))


@cache
def shipped_styles() -> StyleModel:
    with np.load(WEIGHTS / STYLES_FILE) as arrays:
        return StyleModel(**arrays)
