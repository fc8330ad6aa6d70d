"""One scale for a whole corpus, so that a patch holds about a letter and writers keep their relative size."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from scribal.pages.ink import stroke_width


def choose_scale(pages: Iterable[np.ndarray], stroke_pixels: float) -> float:
    """The power of the square root of two that brings the median stroke nearest to this width."""
    widths = [width for page in pages if (width := stroke_width(page))]
    return round(2 ** (round(2 * math.log2(stroke_pixels / np.median(widths))) / 2), 4) if widths else 1.0


def rescaled(page: np.ndarray, scale: float) -> np.ndarray:
    if scale == 1:
        return page
    size = [max(1, round(side * scale)) for side in page.shape[::-1]]
    return cv2.resize(page, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
