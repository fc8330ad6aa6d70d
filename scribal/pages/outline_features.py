"""Training-free local features of pages: upright RootSIFT along the ink's outline, at one size of writing."""

from collections.abc import Sequence

import cv2
import numpy as np

from scribal.pages.ink import INK, ink_map, stroke_width, with_dark_ink
from scribal.pages.patches import framed, ink_points
from scribal.pages.rules import without_rules
from scribal.pages.scale import rescaled

WRITING_SIZE = 17  # pixels from one stroke to the next, after scaling
_STROKE_PIXELS, _LONGEST_SIDE = 2.8, 3600  # for finding the ink
_CELL, _CELLS, _DIRECTIONS = 5, 4, 8
_PATCH = 2 * _CELL * (_CELLS - 1)
_MOST_FEATURES = 8000  # for each page
_FEWEST_GAPS = 20


def outline_features(pages: Sequence[np.ndarray]) -> tuple[np.ndarray, float]:
    """(features, 128) for the pages of one document, and the size of its writing in their pixels.

    The size comes from the writing itself, so the scan's resolution need not be known.
    """
    inks = [_found_ink(page) for page in pages]
    across, down = (np.concatenate([_gaps(ink.T if axis else ink) / scale for ink, scale in inks]) for axis in (0, 1))
    if len(across) < _FEWEST_GAPS:
        return np.empty((0, _CELLS**2 * _DIRECTIONS), np.float32), np.nan
    pitch = _trimmed_mean(across, 0.7)  # longer gaps are between words, and vertically between lines
    height = _trimmed_mean(down[down < 2 * pitch], 0.9) if (down < 2 * pitch).sum() > _FEWEST_GAPS else pitch
    size = 1.15 * float(np.sqrt(pitch * height))
    return np.concatenate([_root_sift(rescaled(ink, min(3, WRITING_SIZE / size / scale))) for ink, scale in inks]), size


def _found_ink(page: np.ndarray) -> tuple[np.ndarray, float]:
    """The ink map, and the scale that it was found at."""
    small = with_dark_ink(rescaled(page, min(1, _LONGEST_SIDE / max(page.shape))))
    small = rescaled(small, min(1, _STROKE_PIXELS / (stroke_width(small) or 1)))
    return framed(without_rules(ink_map(small)), 0), max(small.shape) / max(page.shape)


def _gaps(ink: np.ndarray) -> np.ndarray:
    """Along the rows, from the middle of one stroke to the middle of the next, which no pen's width changes."""
    marked = np.pad(ink[::2] >= INK, ((0, 0), (1, 1)))
    rows, columns = np.divmod(np.flatnonzero(marked[:, 1:] != marked[:, :-1]), marked.shape[1] - 1)
    return np.diff((columns[::2] + columns[1::2]) / 2)[np.diff(rows[::2]) == 0]


def _trimmed_mean(gaps: np.ndarray, top: float) -> float:
    return float(np.exp(np.log(np.sort(gaps)[len(gaps) // 10 : int(top * len(gaps))]).mean()))


def _root_sift(ink: np.ndarray) -> np.ndarray:
    frame = framed(ink, _PATCH)
    points = ink_points(frame, _PATCH)
    chosen = np.random.default_rng(0).choice(len(points), min(len(points), _MOST_FEATURES), replace=False)
    centres = points[chosen[points[chosen, 1].argsort(kind="stable")]] + _PATCH // 2  # from left to right
    maps = _direction_maps(frame)
    offsets = np.round(_CELL * (np.arange(_CELLS) - (_CELLS - 1) / 2)).astype(int)
    rows, columns = ((centres[:, axis, None] + offsets) // 2 for axis in (0, 1))
    cells = maps[rows[:, :, None], columns[:, None]].reshape(len(centres), -1)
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
