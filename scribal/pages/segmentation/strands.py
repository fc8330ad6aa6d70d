"""From the network's maps to strands: unbroken stretches of the middle of a handwritten line."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from scribal.pages.segmentation.geometry import mapped
from scribal.pages.segmentation.line_maps import LineMaps

_CORE = 0.45  # the least probability
_SURE = 0.6  # a page has handwriting only if some strand is this likely to be it
_BEYOND_DOUBT = 0.92
_SLIGHT_STEP, _STEEP_STEP = 0.06, 0.6  # of the lighter side's tone
_SHORTEST, _SCRAP = 0.8, 3  # heights
_MOSTLY_PRINT = 8  # times the handwriting


@dataclass(frozen=True, eq=False)
class Strand:
    cells: np.ndarray  # (n, 2) x and y
    height: float  # of its line, in cells
    direction: complex  # the means of the maps
    axis: complex
    certainty: float  # that it is handwriting

    @property
    def length(self) -> float:
        """In heights, which makes it a measure of how much is written."""
        return float(np.hypot(*np.ptp(self.cells, axis=0)) + 1) / self.height

    def slope(self) -> complex:
        """At twice its angle, like `axis`: from its shape if it is long, which is more exact."""
        offsets = (self.cells - self.cells.mean(0)) @ np.array([1, 1j])
        vector = (offsets**2).sum() if self.length > 4 else self.axis
        return complex(vector / max(abs(vector), 1e-9))


def found_strands(maps: LineMaps) -> tuple[list[Strand], np.ndarray]:
    """The strands, and a mask of the middles of printed lines."""
    core = maps.core > _CORE
    written = _mostly_handwritten(maps, core)
    count, labels = cv2.connectedComponents(written.view(np.uint8), connectivity=4)
    strands = [_strand(cells, maps) for cells in _cells_by_label(labels, count)]
    strands = [strand for strand in strands if strand.length > _SHORTEST and strand.certainty > 0.5]
    if maps.printed_length > _MOSTLY_PRINT * maps.written_length:  # where scraps are page numbers and ornaments
        strands = [strand for strand in strands if strand.length > _SCRAP or strand.certainty > _BEYOND_DOUBT]
    strands = [strand for strand in strands if not _is_edge(strand, maps)]
    if not any(strand.certainty > _SURE for strand in strands):
        strands = []
    return strands, core & ~written & (maps.printed > 0.5)


def given_strands(outlines: Sequence[np.ndarray], maps: LineMaps) -> list[Strand]:
    """One for each of the user's lines, which are polygons in the source's pixels. All of its area counts."""
    labels = np.zeros(maps.core.shape, np.int32)
    for label, outline in enumerate(outlines, 1):
        cv2.fillPoly(labels, [np.rint(mapped(outline, maps.frame)).astype(np.int32)], (label,))
    return [_strand(cells, maps) for cells in _cells_by_label(labels, len(outlines) + 1) if len(cells)]


def _is_edge(strand: Strand, maps: LineMaps) -> bool:
    """A torn or perforated edge can pass for a scrawl, but writing has the same paper on both sides."""
    angle = np.angle(strand.slope()) / 2
    across = (0.7 * strand.height + 1) * np.array([-np.sin(angle), np.cos(angle)])
    last = np.array(maps.paper.shape[::-1]) - 1
    places = np.rint([strand.cells + across, strand.cells - across]).astype(int).clip(0, last)
    below, above = maps.paper[places[..., 1], places[..., 0]].astype(float)
    step = abs(np.median((below - above) / np.maximum(below, above).clip(1)))
    return bool(step > (_STEEP_STEP if strand.certainty > _BEYOND_DOUBT else _SLIGHT_STEP))


def _mostly_handwritten(maps: LineMaps, core: np.ndarray) -> np.ndarray:
    """The cores that are handwritten. A line is all of one kind unless a good part of it is clearly of the other."""
    count, labels = cv2.connectedComponents(core.view(np.uint8), connectivity=4)
    lead = maps.handwritten - maps.printed
    of_line = np.bincount(labels[core], lead[core], count) / np.bincount(labels[core], minlength=count).clip(1)
    nearby = cv2.blur(lead * core, (9, 9)) / cv2.blur(core.astype(np.float32), (9, 9)).clip(1e-3)
    is_dip = (of_line[labels] > 0.1) & (nearby > -0.5)  # a tidy word in a handwritten line
    return core & ((nearby + 0.7 * of_line[labels] > 0) | is_dip)


def _cells_by_label(labels: np.ndarray, count: int) -> list[np.ndarray]:
    cells = np.argwhere(labels > 0)
    own = labels[*cells.T]
    starts = np.bincount(own, minlength=count).cumsum()
    return np.split(cells[own.argsort(kind="stable"), ::-1], starts)[1:-1]


def _strand(cells: np.ndarray, maps: LineMaps) -> Strand:
    at = cells[:, 1], cells[:, 0]
    weights = maps.core[at] + 1e-6
    weights /= weights.sum()
    height, certainty = float(weights @ maps.height[at]), float(weights @ maps.handwritten[at])
    return Strand(cells, height, complex(weights @ maps.direction[at]), complex(weights @ maps.axis[at]), certainty)
