"""Upright RootSIFT (Arandjelovic and Zisserman, 2012) on the outline of an ink map, read off dense direction maps."""

import cv2
import numpy as np

from scribal.pages.ink import INK

CELL, CELLS, DIRECTIONS = 5, 4, 8
FEATURES = CELLS**2 * DIRECTIONS
_MARGIN = 2 * CELL * CELLS // 2


def outline_points(ink: np.ndarray) -> np.ndarray:
    """(n, 2) x and y, row by row. Following the outline keeps blots and broad pens from counting more."""
    marked = ink >= INK
    corner = marked[:-1, :-1]
    rows, columns = np.divmod(
        np.flatnonzero((corner != marked[1:, :-1]) | (corner != marked[:-1, 1:])), max(corner.shape[1], 1)
    )
    return np.column_stack([columns, rows])


def sift_at(ink: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(n, FEATURES) float32, each of unit length."""
    maps = _direction_maps(np.pad(ink, _MARGIN))
    offsets = np.round(CELL * (np.arange(CELLS) - (CELLS - 1) / 2)).astype(int) + _MARGIN + 1
    columns, rows = ((points[:, axis, None] + offsets) // 2 for axis in (0, 1))
    places = rows[:, :, None] * maps.shape[1] + columns[:, None]
    cells = maps.reshape(-1, DIRECTIONS).take(places.ravel(), axis=0).reshape(-1, FEATURES).astype(np.float32)
    cells /= (cells @ np.ones(FEATURES, np.float32)).clip(1)[:, None]
    return np.sqrt(cells, out=cells)


def _direction_maps(ink: np.ndarray) -> np.ndarray:
    """(height / 2, width / 2, DIRECTIONS) int16: each gradient is split between its two nearest directions."""
    smooth = cv2.GaussianBlur(ink.astype(np.int16) * 32, (5, 5), 1)
    across, down = cv2.Sobel(smooth, -1, 1, 0, ksize=1), cv2.Sobel(smooth, -1, 0, 1, ksize=1)
    zero = np.zeros_like(across)
    right, left, below, above = (np.maximum(part, zero) for part in (across, -across, down, -down))
    level, upright = right + left, below + above
    straight = [
        np.maximum(part - other, zero)
        for part, other in ((right, upright), (below, level), (left, upright), (above, level))
    ]
    slanted = [
        np.minimum(first, second) for first, second in ((right, below), (below, left), (left, above), (above, right))
    ]
    halves = [cv2.pyrDown(part) for part in straight]
    halves += [cv2.addWeighted(half, np.sqrt(2), half, 0, 0) for half in map(cv2.pyrDown, slanted)]
    return cv2.GaussianBlur(cv2.merge(halves), (5, 5), 0.9)
