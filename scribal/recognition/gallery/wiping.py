"""A page with nothing left on it but one hand. Print, pictures and other people's writing become blank paper.

The lines stay where they were, in their own grey levels, so that later finders and methods can start from them.
"""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from scribal.pages.segmentation.hands import Hand
from scribal.pages.segmentation.lines import Line

_CELL = 8  # pixels; masks and the paper's tone are worked out at this grain
_MARGIN = 1  # line heights around a line, for its loops and dots
_PAPER_REACH = 3  # writing sizes over which the paper's tone is the median
_WIDEST_MEDIAN = 127  # cells on either side; OpenCV's limit


def wiped(page: np.ndarray, scale: float, part: int, hand: Hand, others: Sequence[Hand], binary: bool) -> np.ndarray:
    """`page` is the document's `part` at `scale` times its own size. A `binary` page stays so."""
    cells = np.maximum(np.array(page.shape[::-1]) // _CELL, 1)
    to_cells = scale * cells / page.shape[::-1]
    own = [line for line in hand.lines if line.part == part]
    kept = np.zeros(cells[::-1], np.uint8)
    for line in own:
        margin = _MARGIN * line.height / line.block.scale * to_cells[0]
        cv2.polylines(kept, _outlines([line], to_cells), True, (1,), max(2, round(2 * margin)))
    for outline in _outlines((line for other in others for line in other.lines if line.part == part), to_cells):
        cv2.fillPoly(kept, [outline], (0,))
    for outline in _outlines(own, to_cells):
        cv2.fillPoly(kept, [outline], (1,))
        cv2.polylines(kept, [outline], True, (1,))

    if binary:
        paper = np.full_like(page, 255 * (np.mean(page[::_CELL, ::_CELL]) > 127))
    else:
        reach = np.clip(np.nan_to_num(_PAPER_REACH * hand.size * to_cells[0]), 3, _WIDEST_MEDIAN)
        small = cv2.resize(page, kept.shape[::-1], interpolation=cv2.INTER_AREA)
        paper = cv2.resize(cv2.medianBlur(small, 2 * round(reach) + 1), page.shape[::-1])
    return cv2.copyTo(page, cv2.resize(kept, page.shape[::-1], interpolation=cv2.INTER_NEAREST), paper)


def _outlines(lines: Iterable[Line], to_cells: np.ndarray) -> list[np.ndarray]:
    return [(line.polygon * to_cells).astype(np.int32) for line in lines]
