"""The ink map of upright handwriting whose place is known, so that nothing else on the page sets its thresholds."""

import cv2
import numpy as np

from scribal.pages.ink import INK
from scribal.pages.rules import without_rules
from scribal.pages.segmentation.contrast import contrast
from scribal.pages.segmentation.geometry import weighted_median

_WINDOW = 15  # pixels; wider marks count as paper
_FAINTEST = 8  # of 255
_EDGE_SHARE, _SEED_SHARE = 0.8, 1.3  # as in `scribal.pages.ink.ink_map`
_COARSE = 4  # pixels to a cell of the map of local contrast
_SPECK = 6  # pixels


def ink_within(page: np.ndarray, body: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ink map, and each pixel's contrast. `body` is a uint8 mask of where the handwriting is.

    A pixel is ink if it has most of the contrast of the stroke edges near it, and its mark has a dark enough seed.
    """
    darkness = cv2.GaussianBlur(contrast(page, _WINDOW), (3, 3), 0.6)
    counts = cv2.calcHist([darkness], [0], body, [256], [0, 256]).ravel().cumsum()
    grain = float(np.searchsorted(counts, 0.45 * counts[-1]))
    darkness = cv2.subtract(darkness, np.full_like(darkness, grain))
    nearby, overall = _contrast_at_edges(darkness, body, least=max(_FAINTEST, 1.5 * grain))
    ink = without_rules(cv2.divide(darkness, nearby, scale=INK / _EDGE_SHARE))

    marked = (ink >= INK).view(np.uint8)
    count, marks = cv2.connectedComponents(marked)
    pixels = np.flatnonzero(marked.view(bool))
    mark = marks.ravel()[pixels].astype(int)
    seeded = np.bincount(mark, darkness.ravel()[pixels] > _SEED_SHARE * overall, count) > 0
    keep = seeded & (np.bincount(mark, minlength=count) > _SPECK)
    marked.ravel()[pixels[~keep[mark]]] = 0
    return ink * cv2.dilate(marked, np.ones((3, 3), np.uint8)), darkness


def slenderness(ink: np.ndarray) -> float:
    """A typical mark's length squared over its area: about 1 for a dot, and 10 for a word."""
    marks = cv2.connectedComponentsWithStats((ink >= INK).view(np.uint8))[2][1:]
    if not len(marks):
        return 0.0
    lengths = np.maximum(marks[:, cv2.CC_STAT_WIDTH], marks[:, cv2.CC_STAT_HEIGHT])
    areas = marks[:, cv2.CC_STAT_AREA]
    return weighted_median(lengths**2 / areas, areas)


def _contrast_at_edges(darkness: np.ndarray, body: np.ndarray, least: float) -> tuple[np.ndarray, float]:
    """The mean contrast where it changes fastest: around each pixel as uint8, and in all of the handwriting."""
    across, down = cv2.spatialGradient(darkness)
    steepness = cv2.addWeighted(
        cv2.convertScaleAbs(across, alpha=0.25), 0.8, cv2.convertScaleAbs(down, alpha=0.25), 0.8, 0
    )
    inside = steepness[::2, ::2][body[::2, ::2] > 0]
    level = 0.6 * cv2.threshold(inside, 0, 1, cv2.THRESH_OTSU)[0] if inside.size else 255
    edges = np.flatnonzero(steepness > level)
    weights, values = steepness.ravel()[edges].astype(np.float32) ** 2, darkness.ravel()[edges]
    counted = weights * body.ravel()[edges]
    overall = max(float(counted @ values / max(counted.sum(), 1)), least)

    height, width = (-(-side // _COARSE) for side in darkness.shape)
    rows, columns = np.divmod(edges, darkness.shape[1])
    cells = rows // _COARSE * width + columns // _COARSE

    def around(amounts: np.ndarray) -> np.ndarray:
        sums = np.bincount(cells, amounts, height * width).astype(np.float32).reshape(height, width)
        return cv2.GaussianBlur(sums, (3, 3), 0)

    prior = 0.02 * _COARSE**2 * float(counted.sum()) / max(cv2.countNonZero(body), 1) + 1e-3
    nearby = np.maximum((around(weights * values) + prior * overall) / (around(weights) + prior), least)
    nearby = cv2.resize(cv2.convertScaleAbs(nearby), None, fx=_COARSE, fy=_COARSE)
    return nearby[: len(darkness), : darkness.shape[1]], overall
