"""From a grey page to an ink map: uint8, 0 on paper, INK at a stroke's edge and more inside it.

This is the part of the pre-processing that needs the whole page and has nothing to learn.
"""

import cv2
import numpy as np

INK = 128
_WIDEST_STROKE = 31  # pixels; only the first guess at the paper depends on it
_FAINTEST_INK = 8  # grey levels of contrast


def ink_map(page: np.ndarray, paper_strokes: float = 4, edge_share: float = 0.8, seed_share: float = 1.3) -> np.ndarray:
    """Free of stains, shadows, dark borders and most bleed-through.

    The paper is what remains when marks up to `paper_strokes` stroke widths are closed. A pixel is ink if it
    has `edge_share` of the contrast at the stroke edges near it, and is joined to one with `seed_share` of the
    contrast at the whole page's edges.
    """
    width = stroke_width(page) or 1.0
    size = 2 * int(paper_strokes * width / 2) + 3
    contrast = cv2.GaussianBlur(_contrast(page, size).astype(np.float32), (0, 0), 0.6)
    grain = float(np.median(contrast[::4, ::4]))
    contrast = np.maximum(contrast - grain, 0)
    nearby, overall = _contrast_at_edges(contrast, 2 * int(width) + 1, least=max(_FAINTEST_INK, 1.5 * grain))
    ink = cv2.convertScaleAbs(contrast / nearby, alpha=INK / edge_share)
    count, marks = cv2.connectedComponents((ink >= INK).view(np.uint8))
    seeded = np.zeros(count, np.uint8)
    seeded[marks[contrast > seed_share * overall]] = 1
    seeded[0] = 0
    return ink * cv2.dilate(seeded[marks], np.ones((3, 3), np.uint8))  # the dilation keeps strokes' soft edges


def with_dark_ink(page: np.ndarray) -> np.ndarray:
    """Inverts a negative or a blackboard. Ink is the thin marks, whichever way they differ from their surroundings."""
    step = max(1, max(page.shape) // 400)
    small = np.ascontiguousarray(page[::step, ::step])
    marks = small.astype(np.float32) - cv2.medianBlur(small, 15)
    return 255 - page if (marks * marks * marks).sum() > 0 else page


def plain_ink_map(page: np.ndarray) -> np.ndarray:
    """The page inverted around one global threshold: what the network sees without the energy operator."""
    dark = page <= cv2.threshold(page, 0, 1, cv2.THRESH_OTSU)[0]
    if dark.all() or not dark.any():
        return np.zeros_like(page)
    paper, ink = page[~dark].mean(), page[dark].mean()
    return cv2.LUT(page, ((paper - np.arange(256)) * 255 / (paper - ink)).clip(0, 255).astype(np.uint8))


def stroke_width(page: np.ndarray) -> float | None:
    """In pixels, as twice the ink's area over its outline; None on a blank page."""
    contrast = _contrast(page, _WIDEST_STROKE)
    ink = contrast > max(cv2.threshold(contrast, 0, 1, cv2.THRESH_OTSU)[0], _FAINTEST_INK)
    steps = np.count_nonzero(ink[1:] != ink[:-1]) + np.count_nonzero(ink[:, 1:] != ink[:, :-1])
    return 2 * np.count_nonzero(ink) / (steps * np.pi / 4) if steps else None


def _contrast(page: np.ndarray, size: int) -> np.ndarray:
    """How much darker than its paper each pixel is, as a share of 255. Stains multiply, so a ratio removes them."""
    paper = cv2.morphologyEx(page, cv2.MORPH_CLOSE, np.ones((size, size), np.uint8))
    lit = paper > np.percentile(paper[::8, ::8], 90) / 5  # in a black border the ratio would be all noise
    return cv2.divide(cv2.subtract(paper, page), paper, scale=255) * lit


def _contrast_at_edges(contrast: np.ndarray, size: int, least: float) -> tuple[np.ndarray, float]:
    """The mean contrast where it changes fastest: within about `size` pixels, and over the page."""
    # cv2.magnitude does not round alike from call to call, so runs could not be repeated.
    squared = cv2.Sobel(contrast, -1, 1, 0) ** 2 + cv2.Sobel(contrast, -1, 0, 1) ** 2
    steepness = np.sqrt(squared)
    levels = cv2.convertScaleAbs(steepness, alpha=255 / max(float(steepness.max()), 1))
    weight = squared * (levels > 0.6 * cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[0])
    weighted = weight * contrast
    overall = max(float(weighted.sum() / max(weight.sum(), 1)), least)
    prior = 0.02 * float(weight.mean()) + 1e-3

    def around(values: np.ndarray) -> np.ndarray:
        return cv2.blur(cv2.blur(values, (size, size)), (size, size))

    return np.maximum((around(weighted) + prior * overall) / (around(weight) + prior), least), overall
