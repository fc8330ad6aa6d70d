"""Pages at the size of writing that a model was trained on, whatever their resolution."""

from collections.abc import Iterable

import numpy as np

from scribal.pages.writing_size import found_ink, writing_size

# A word's size is measured to about 11% (CEDAR), a line's to 6% (KHATT) and a page's to 5% (IAM), and writers differ by
# 10 to 17%. So a mere word keeps its size, unless that is further off than a writer's would be.
_LEAST_AREA = 150  # of the ink's bounding box, in squares of the writing's size; a word has about 30 and a line 350
_WORD_TOLERANCE = 1.6
_MOST_ENLARGEMENT = 4  # times the corpus's scale; noise and halftones pass for tiny writing
_MOST_PIXELS = 40_000_000  # that a page is enlarged to


def typical_size(pages: Iterable[np.ndarray]) -> float | None:
    """The median distance between strokes, in the scans' pixels; None if no page has enough writing to tell."""
    sizes = np.array([writing_size([found_ink(page)]) for page in pages])
    return None if np.isnan(sizes).all() else float(np.nanmedian(sizes))


def page_scale(page: np.ndarray, wanted: float, usual: float) -> float:
    """The factor that gives the writing the `wanted` size; where that cannot be told, the corpus's `usual` factor."""
    ink, ink_scale = found_ink(page)
    size = writing_size([(ink, ink_scale)])
    if np.isnan(size):
        return usual
    scale = wanted / size
    area = ink.size / (size * ink_scale) ** 2
    if area < _LEAST_AREA and 1 / _WORD_TOLERANCE < scale / usual < _WORD_TOLERANCE:
        return usual
    return min(scale, _MOST_ENLARGEMENT * max(usual, 1), max(usual, (_MOST_PIXELS / page.size) ** 0.5))
