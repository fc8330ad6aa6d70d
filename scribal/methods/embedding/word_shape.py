"""A training-free feature of a file that holds one word: which way its edges run in each part of its box."""

import cv2
import numpy as np

from scribal.encoding.vectors import unit
from scribal.pages.patches import framed

_BOX = (128, 64)  # width and height, in pixels, that every word is stretched to
_GRID = (16, 8)
_ANGLES = np.arange(8) * np.pi / 4
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)
CELLS = _GRID[0] * _GRID[1] * len(_ANGLES)


def word_shape(ink: np.ndarray) -> np.ndarray:
    """(CELLS,) of unit length, from an ink map. Unlike pooled local features, it keeps where in the word a shape is."""
    box = cv2.resize(framed(ink, 0), _BOX, interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(box.astype(np.float32), (0, 0), 1)
    across, down = cv2.Sobel(smooth, -1, 1, 0, ksize=1), cv2.Sobel(smooth, -1, 0, 1, ksize=1)
    along = np.dstack([across, down]) @ _DIRECTIONS
    nearest_two = (along - _DIRECTIONS[0, 1] * np.hypot(across, down)[..., None]).clip(0)
    halved = cv2.resize(nearest_two, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    cells = cv2.resize(cv2.GaussianBlur(halved, (0, 0), 2.2), _GRID)
    return unit(np.sqrt(cells.clip(0)).ravel())
