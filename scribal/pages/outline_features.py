"""Training-free local features of pages: upright RootSIFT along the ink's outline, at one size of writing."""

from collections.abc import Sequence

import cv2
import numpy as np

from scribal.pages.patches import framed, ink_points
from scribal.pages.writing_size import at_one_size

WRITING_SIZE = 17  # pixels from one stroke to the next, after scaling
_CELL, _CELLS, _DIRECTIONS = 5, 4, 8
_PATCH = 2 * _CELL * (_CELLS - 1)
_MOST_FEATURES = 8000  # for each page
FEATURES = _CELLS**2 * _DIRECTIONS


def outline_features(pages: Sequence[np.ndarray]) -> tuple[np.ndarray, float]:
    """(n, FEATURES) for the pages of one document, and the size of its writing in their pixels."""
    inks, size = at_one_size(pages, WRITING_SIZE)
    return np.concatenate([np.empty((0, FEATURES), np.float32), *map(root_sift, inks)]), size


def root_sift(ink: np.ndarray) -> np.ndarray:
    """(n, FEATURES), from left to right."""
    frame = framed(ink, _PATCH)
    points = ink_points(frame, _PATCH)
    chosen = np.random.default_rng(0).choice(len(points), min(len(points), _MOST_FEATURES), replace=False)
    centres = points[chosen[points[chosen, 1].argsort(kind="stable")]] + _PATCH // 2
    maps = _direction_maps(frame)
    offsets = np.round(_CELL * (np.arange(_CELLS) - (_CELLS - 1) / 2)).astype(int)
    rows, columns = ((centres[:, axis, None] + offsets) // 2 for axis in (0, 1))
    cells = maps[rows[:, :, None], columns[:, None]].reshape(-1, FEATURES)
    cells = cells[cells.any(1)]
    return np.sqrt(cells / cells.sum(1, keepdims=True))


def _direction_maps(ink: np.ndarray) -> np.ndarray:
    """(height / 2, width / 2, directions): edge strength around each place. All features are read off these."""
    smooth = cv2.GaussianBlur(ink.astype(np.float32), (0, 0), 1)
    strength, angle = cv2.cartToPolar(cv2.Sobel(smooth, -1, 1, 0, ksize=1), cv2.Sobel(smooth, -1, 0, 1, ksize=1))
    edges = np.flatnonzero(strength > 4)
    share, direction = np.modf(angle.ravel()[edges] * (_DIRECTIONS / 2 / np.pi))
    rows, columns = np.divmod(edges, ink.shape[1])
    shape = (len(ink) // 2 + 1, ink.shape[1] // 2 + 1, _DIRECTIONS)
    bins = (rows // 2 * shape[1] + columns // 2) * _DIRECTIONS + (
        direction.astype(int) + np.arange(2)[:, None]
    ) % _DIRECTIONS
    votes = strength.ravel()[edges] * np.stack([1 - share, share])
    maps = np.bincount(bins.ravel(), votes.ravel(), int(np.prod(shape))).astype(np.float32).reshape(shape)
    return cv2.GaussianBlur(maps, (0, 0), _CELL / 5)
