"""Ink at one size of writing. The size comes from the writing itself, so a scan's resolution need not be known."""

from collections.abc import Sequence

import numpy as np

from scribal.pages.ink import INK, ink_map, stroke_width, with_dark_ink
from scribal.pages.placed import PlacedInk
from scribal.pages.rules import without_rules
from scribal.pages.scale import rescaled

MOST_ENLARGEMENT = 3  # beyond it there is no more detail to be had
_LONGEST_SIDE = 3600  # for finding the ink
_FEWEST_GAPS = 20


def at_one_size(pages: Sequence[np.ndarray], wanted: float) -> tuple[list[PlacedInk], float]:
    """One document's ink maps with about `wanted` pixels from stroke to stroke, and how many its scans have.

    With too little writing to tell, there are no maps and the size is NaN.
    """
    inks = [placed_ink(page) for page in pages]
    size = writing_size([(placed.ink, placed.scale) for placed in inks])
    if np.isnan(size):
        return [], size
    return [placed.rescaled(min(MOST_ENLARGEMENT, wanted / size / placed.scale)) for placed in inks], size


def placed_ink(page: np.ndarray, widest_stroke: float = 2.8) -> PlacedInk:
    """The ink map without ruling, reduced until its strokes are no wider than this, and cropped to its ink."""
    small = with_dark_ink(rescaled(page, min(1, _LONGEST_SIDE / max(page.shape))))
    small = rescaled(small, min(1, widest_stroke / (stroke_width(small) or 1)))
    return PlacedInk(without_rules(ink_map(small)), max(small.shape) / max(page.shape)).framed(0)


def found_ink(page: np.ndarray, widest_stroke: float = 2.8) -> tuple[np.ndarray, float]:
    """`placed_ink`'s map, and the scale that it was found at."""
    placed = placed_ink(page, widest_stroke)
    return placed.ink, placed.scale


def writing_size(inks: Sequence[tuple[np.ndarray, float]]) -> float:
    """Pixels of the scan from one stroke to the next, given `found_ink`; NaN if there is too little to tell."""
    across, down = (np.concatenate([_gaps(ink.T if axis else ink) / scale for ink, scale in inks]) for axis in (0, 1))
    if len(across) < _FEWEST_GAPS:
        return np.nan
    pitch = _trimmed_mean(across, 0.7)  # longer gaps are between words, and vertically between lines
    height = _trimmed_mean(down[down < 2 * pitch], 0.9) if (down < 2 * pitch).sum() > _FEWEST_GAPS else pitch
    return 1.15 * float(np.sqrt(pitch * height))


def _gaps(ink: np.ndarray) -> np.ndarray:
    """Along the rows, from the middle of one stroke to the middle of the next, which no pen's width changes."""
    marked = np.pad(ink[::2] >= INK, ((0, 0), (1, 1)))
    rows, columns = np.divmod(np.flatnonzero(marked[:, 1:] != marked[:, :-1]), marked.shape[1] - 1)
    return np.diff((columns[::2] + columns[1::2]) / 2)[np.diff(rows[::2]) == 0]


def _trimmed_mean(gaps: np.ndarray, top: float) -> float:
    return float(np.exp(np.log(np.sort(gaps)[len(gaps) // 10 : int(top * len(gaps))]).mean()))
