"""Square patches centred on ink. A page is never shrunk to a network's input size."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from scribal.pages.ink import INK

OUTLINE_PER_WORD = 250  # points around a short word whose strokes are two or three pixels wide


def framed(ink: np.ndarray, size: int) -> np.ndarray:
    """The inked part of a map with a margin in which any patch fits. A blank map gives one blank patch."""
    rows, columns = (np.flatnonzero(ink.max(axis) >= INK) for axis in (1, 0))
    if not len(rows):
        return np.zeros((size + 1, size + 1), np.uint8)
    return np.pad(ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], size // 2 + 1)


def on_outline(frame: np.ndarray, size: int) -> np.ndarray:
    """For each top-left corner at which a patch fits, whether that patch is centred on the ink's outline."""
    rows, columns = len(frame) - size + 1, frame.shape[1] - size + 1
    inked = frame[size // 2 :, size // 2 :] >= INK
    centres, below, beside = inked[:rows, :columns], inked[1 : rows + 1, :columns], inked[:rows, 1 : columns + 1]
    return (centres != below) | (centres != beside)


def ink_points(frame: np.ndarray, size: int) -> np.ndarray:
    """(n, 2) top-left corners of the patches centred on the ink's outline, row by row.

    Following the outline, not the area, keeps blots and broad pens from taking more than their share.
    """
    outline = on_outline(frame, size)
    found = np.flatnonzero(outline)
    return np.column_stack(np.divmod(found, outline.shape[1])) if len(found) else np.zeros((1, 2), int)


def spread_points(frame: np.ndarray, size: int, count: int) -> np.ndarray:
    """Up to `count` of the ink points, evenly spread and the same on every call."""
    points = ink_points(frame, size)
    return points[np.linspace(0, len(points) - 1, min(count, len(points))).astype(int)]


def cut(frame: np.ndarray, corners: np.ndarray, size: int) -> np.ndarray:
    """(..., 2) corners -> (..., size, size)."""
    return sliding_window_view(frame, (size, size))[corners[..., 0], corners[..., 1]]
