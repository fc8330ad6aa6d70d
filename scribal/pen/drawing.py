"""A recording drawn as a page, for the baselines that read pen files with features made for scans."""

import cv2
import numpy as np

from scribal.formats.ink import Ink
from scribal.pen.point_features import Strokes

COLUMN_FEATURES = 9
_MARGIN = 8  # pixels
_MOST_PIXELS, _LONGEST_SIDE = 8_000_000, 16_000


def drawn(ink: Ink, stroke_height: int, pen_width: int) -> tuple[np.ndarray, np.ndarray]:
    """Black on white, with the usual stroke this many pixels high, and each point's (x, y) in the picture."""
    strokes = Strokes.of(ink)
    xy = ink.xy - ink.xy.min(0)
    width, height = xy.max(0).clip(1e-12)
    scale = min(stroke_height / strokes.usual_height(), (_MOST_PIXELS / width / height) ** 0.5)
    pixels = np.rint(xy * min(scale, _LONGEST_SIDE / max(width, height))).astype(np.int32) + _MARGIN
    page = np.full(pixels.max(0)[::-1] + _MARGIN + 1, 255, np.uint8)
    cv2.polylines(page, np.split(pixels, strokes.firsts[1:]), False, (0,), pen_width)
    return page, pixels


def column_features(page: np.ndarray) -> np.ndarray:
    """(columns, 9) of a drawn line of text (Marti and Bunke, 2001).

    They are the ink's mass, centre and spread; the upper and lower outline and their slopes; the changes between
    ink and paper; and the ink's density between the outlines. Heights count from the middle of all the ink.
    """
    ink = (page == 0).astype(np.float32)
    rows = np.arange(len(ink), dtype=np.float32)
    rows -= rows @ ink.sum(1) / max(ink.sum(), 1)
    mass = ink.sum(0)
    centre, square = np.stack([rows, rows**2]) @ ink / mass.clip(1)
    upper, lower = rows[ink.argmax(0)] * (mass > 0), rows[::-1][ink[::-1].argmax(0)] * (mass > 0)
    spread, changes = np.sqrt((square - centre**2).clip(0)), np.abs(np.diff(ink, axis=0)).sum(0)
    slopes = np.arctan(np.gradient([upper, lower], axis=1))
    return np.column_stack([mass, centre, spread, upper, lower, *slopes, changes, mass / (lower - upper + 1)])
