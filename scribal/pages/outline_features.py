"""Training-free local features of pages: upright RootSIFT along the ink's outline, at one size of writing."""

import cv2
import numpy as np

from scribal.pages.patches import OUTLINE_PER_WORD, on_outline
from scribal.pages.placed import PlacedInk

WRITING_SIZE = 17  # pixels from one stroke to the next, after scaling; chosen on IAM's and KHATT's validation writers
_CELL, _CELLS, _DIRECTIONS = 5, 4, 8  # SIFT's 4 x 4 cells of 8 directions, each 5 pixels wide
_PATCH = 2 * _CELL * (_CELLS - 1)
_MOST_FEATURES = 8000  # for each page
_BAND_PIXELS = 4_000_000  # a map is described in bands of about this many, which bounds the memory
_BAND_OVERLAP = 32  # rows; further than a descriptor and its blurs reach, and even, as the maps have half the size
FEATURES = _CELLS**2 * _DIRECTIONS


def outline_sift(placed: PlacedInk) -> tuple[np.ndarray, np.ndarray, float]:
    """(n, FEATURES) from left to right, their x and y on the scan, and the amount of writing in short words."""
    frame = placed.framed(_PATCH)
    centres, outline_length = _outline_sample(frame.ink)
    cells = np.empty((len(centres), FEATURES), np.float32)
    band_rows = 2 * max(_BAND_PIXELS // frame.ink.shape[1] // 2, _BAND_OVERLAP)
    for top in range(0, len(frame.ink), band_rows):
        inside = (centres[:, 0] >= top) & (centres[:, 0] < top + band_rows)
        start = max(0, top - _BAND_OVERLAP)
        band = frame.ink[start : top + band_rows + _BAND_OVERLAP]
        cells[inside] = _cells_at(_direction_maps(band), centres[inside] - (start, 0))
    inked = cells.any(1)
    cells = cells[inked]
    values = np.sqrt(cells / cells.sum(1, keepdims=True))
    return values, frame.in_scan(centres[inked, ::-1]), outline_length / OUTLINE_PER_WORD


def root_sift(ink: np.ndarray) -> np.ndarray:
    """The values of `outline_sift` for a bare ink map."""
    return outline_sift(PlacedInk(ink))[0]


def _outline_sample(frame: np.ndarray) -> tuple[np.ndarray, int]:
    """The rows and columns of a repeatable sample of the outline's points, and how many it has in all."""
    outline = on_outline(frame, _PATCH)
    found = np.flatnonzero(outline)
    chosen = np.random.default_rng(0).choice(len(found), min(len(found), _MOST_FEATURES), replace=False)
    corners = np.column_stack(np.divmod(found[chosen], outline.shape[1]))
    return corners[corners[:, 1].argsort(kind="stable")] + _PATCH // 2, len(found)


def _cells_at(maps: np.ndarray, centres: np.ndarray) -> np.ndarray:
    offsets = np.round(_CELL * (np.arange(_CELLS) - (_CELLS - 1) / 2)).astype(int)
    rows = (centres[:, :1] + offsets) // 2
    columns = (centres[:, 1:] + offsets) // 2
    return maps[rows[:, :, None], columns[:, None]].reshape(-1, FEATURES)


def _direction_maps(ink: np.ndarray) -> np.ndarray:
    """(height / 2, width / 2, directions): edge strength around each place. All features are read off these."""
    smooth = cv2.GaussianBlur(ink.astype(np.float32), (0, 0), 1)
    strength, angle = cv2.cartToPolar(cv2.Sobel(smooth, -1, 1, 0, ksize=1), cv2.Sobel(smooth, -1, 0, 1, ksize=1))
    edges = np.flatnonzero(strength > 4)
    share, direction = np.modf(angle.ravel()[edges] * (_DIRECTIONS / 2 / np.pi))
    rows, columns = np.divmod(edges, ink.shape[1])
    shape = (len(ink) // 2 + 1, ink.shape[1] // 2 + 1, _DIRECTIONS)
    nearest_two = (direction.astype(int) + np.arange(2)[:, None]) % _DIRECTIONS
    bins = (rows // 2 * shape[1] + columns // 2) * _DIRECTIONS + nearest_two
    votes = strength.ravel()[edges] * np.stack([1 - share, share])
    maps = np.bincount(bins.ravel(), votes.ravel(), int(np.prod(shape))).astype(np.float32).reshape(shape)
    return cv2.GaussianBlur(maps, (0, 0), _CELL / 5)
