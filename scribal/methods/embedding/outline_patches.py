"""Training-free local features of pages: the pixels around points of the ink's outline.

They see a stroke's width, edges and ends, which SIFT blurs away, and which change little from one script to another.
"""

import numpy as np

from scribal.pages.patches import OUTLINE_PER_WORD, cut, on_outline
from scribal.pages.placed import PlacedInk

_SIDE = 11  # pixels, or about three strokes; chosen on ICDAR 2013's experimental set
_MOST_PATCHES = 12_000  # for each page
PIXELS = _SIDE**2


def outline_patches(placed: PlacedInk) -> tuple[np.ndarray, np.ndarray, float]:
    """(n, PIXELS) from left to right, their x and y on the scan, and the amount of writing in short words."""
    frame = placed.framed(_SIDE)
    columns, rows = np.nonzero(on_outline(frame.ink, _SIDE).T)
    chosen = np.random.default_rng(0).choice(len(rows), min(len(rows), _MOST_PATCHES), replace=False)
    corners = np.column_stack([rows, columns])[np.sort(chosen)]
    values = cut(frame.ink, corners, _SIDE).reshape(-1, PIXELS) / np.float32(255) - np.float32(0.5)
    return values, frame.in_scan(corners[:, ::-1] + _SIDE // 2), len(rows) / OUTLINE_PER_WORD
