"""Where the handwriting is on a sheet: between a form's printed rules, and line by line."""

from itertools import pairwise

import cv2
import numpy as np

from scribal.pages.ink import INK, plain_ink_map, stroke_width


def between_rules(page: np.ndarray) -> np.ndarray | None:
    """The tallest stretch below a printed rule: IAM's and CVL's forms fence off their prompt and name field so.

    None if the page has no rule.
    """
    height, width = page.shape
    # Widening the ink first lets a slightly skewed or broken rule count as level.
    ink = cv2.dilate((plain_ink_map(page) >= INK // 2).view(np.uint8), np.ones((height // 300 + 1, 3), np.uint8))
    level = cv2.erode(ink, np.ones((1, width // 6 + 1), np.uint8), borderValue=(0,))
    ruled = cv2.dilate(level, np.ones((height // 150 + 1, width // 6 + 1), np.uint8)).mean(1) > 0.55
    ruled[: height // 50] = False  # the scanner's own edge
    if not ruled.any():
        return None
    rows = np.append(np.flatnonzero(ruled), height)
    tallest, margin = int(np.diff(rows).argmax()), height // 200
    return page[rows[tallest] + margin : rows[tallest + 1] - margin]


def text_lines(page: np.ndarray) -> list[tuple[slice, slice]]:
    """The rows and columns of each line, cut at the valleys of the ink's profile. A line or a word gives itself."""
    from scipy.signal import find_peaks  # slow to import, and only splicing needs it

    ink = plain_ink_map(page) >= INK
    if not ink.any():
        return []
    width = stroke_width(page) or 1
    profile = cv2.GaussianBlur(ink.mean(1, dtype=np.float32)[:, None], (0, 0), 2 * width)[:, 0]
    peaks = find_peaks(np.pad(profile, 1), prominence=profile.max() / 6, distance=max(1, 10 * width))[0] - 1
    cuts = [0, *(above + int(profile[above:below].argmin()) for above, below in pairwise(peaks)), len(page)]
    lines = []
    for top, bottom in pairwise(cuts):
        if len(rows := np.flatnonzero(ink[top:bottom].any(1))):
            columns = np.flatnonzero(ink[top:bottom].any(0))
            lines.append((slice(top + rows[0], top + rows[-1] + 1), slice(columns[0], columns[-1] + 1)))
    return lines
