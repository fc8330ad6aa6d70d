"""The local features of `default_page`: whitened RootSIFT on the outline of one hand's ink, at one size of writing."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from scribal.pages.segmentation.geometry import Framed
from scribal.pages.segmentation.hands import Piece
from scribal.pages.segmentation.line_maps import WEIGHTS
from scribal.pages.segmentation.sift import outline_points, sift_at

SHAPES_FILE = "shapes.npz"
# Chosen on validation writers of four clean corpora, and on single lines of the open sets' training pages.
WRITING_SIZE = 15  # pixels from one stroke to the next, after scaling
DIMENSIONS = 90
_WHITENING_POWER = 0.35
_MOST_FEATURES = 8000  # for each block
_WORD = 220  # points on the outline of a short word
_MOST_PIXELS = 12_000_000


@dataclass(frozen=True)
class Whitening:
    mean: np.ndarray
    projection: np.ndarray

    def __call__(self, sift: np.ndarray) -> np.ndarray:
        """(n, DIMENSIONS), each of unit length."""
        values = (sift - self.mean) @ self.projection
        return values / np.sqrt(np.einsum("ij,ij->i", values, values))[:, None]

    @classmethod
    def fitted(cls, sift: np.ndarray) -> Self:
        variances, axes = np.linalg.eigh(np.cov(sift.T))
        projection = axes[:, -DIMENSIONS:] / variances[-DIMENSIONS:] ** _WHITENING_POWER
        return cls(sift.mean(0), projection.astype(np.float32))


@cache
def shipped_whitening() -> Whitening:
    with np.load(WEIGHTS / SHAPES_FILE) as arrays:
        return Whitening(**arrays)


def outline_shapes(piece: Piece, size: float) -> tuple[np.ndarray, np.ndarray, float]:
    """RootSIFT from left to right, its (n, 2) places in the source, and the amount of writing in short words."""
    scale = min(3, WRITING_SIZE / size / piece.block.scale, np.sqrt(_MOST_PIXELS / piece.ink.size))
    ink = Framed(piece.ink, piece.block.ink.frame).trimmed().resized(scale)
    points = outline_points(ink.image)
    amount = len(points) / _WORD
    if len(points) > _MOST_FEATURES:
        points = points[np.random.default_rng(0).choice(len(points), _MOST_FEATURES, replace=False)]
    points = points[points[:, 0].argsort(kind="stable")]
    return sift_at(ink.image, points), ink.in_source(points), amount
