"""Damage to a grey page, as SherlockNet's section V-C simulates it."""

import cv2
import numpy as np

ERASED = 0.2  # of the damaged area: holes and scratches
DARKENING = 0.3, 0.7  # the range of a stain's share of the light


def damage(page: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """A fifth of the damaged area is erased. The rest is stained, and partly folded and bled through as well."""
    stained, erased = damage_masks(page.shape, share, rng)
    height, width = page.shape
    light = 1 - np.interp(_field(page.shape, 4, rng), (-1.5, 1.5), DARKENING).astype(np.float32)
    reverse = cv2.GaussianBlur(np.roll(page[:, ::-1], rng.integers(height), 0), (0, 0), 1.5) / np.float32(
        page.max() or 1
    )
    light *= 1 - 0.3 * (1 - reverse) * (_field(page.shape, 3, rng) > 0)
    for _ in range(2):
        ends = rng.integers(width, size=2), rng.integers(height, size=2)
        fold = [(ends[0][0], 0), (ends[0][1], height)] if rng.random() < 0.5 else [(0, ends[1][0]), (width, ends[1][1])]
        light *= 1 - 0.3 * _lines(page.shape, np.array([fold]), 2)
    damaged = np.where(stained, page * light, page)
    return np.where(erased, np.percentile(page[::4, ::4], 90), damaged).astype(np.uint8)


def damage_masks(shape: tuple[int, ...], share: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Where the page is stained and where erased; together they cover `share` of it."""
    blots = _field(shape, 7, rng)
    damaged = blots > np.quantile(blots[::2, ::2], 1 - share)
    if not damaged.any():
        return damaged, damaged
    starts = rng.uniform(0, shape[::-1], (12, 1, 2))
    scratches = starts + rng.normal(0, max(shape) / 12, (12, 3, 2)).cumsum(1)
    holes = _field(shape, 16, rng) + 10 * _lines(shape, scratches, 2)
    erased = damaged & (holes >= np.quantile(holes[damaged], 1 - ERASED))
    return damaged & ~erased, erased


def _field(shape: tuple[int, ...], cells: int, rng: np.random.Generator) -> np.ndarray:
    """Smooth noise with about `cells` bumps along the longer side, and ragged contours."""

    def octave(count: int) -> np.ndarray:
        grid = [max(2, round(count * side / max(shape))) for side in shape]
        return cv2.resize(rng.standard_normal(grid, np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)

    return octave(cells) + 0.15 * octave(6 * cells)


def _lines(shape: tuple[int, ...], paths: np.ndarray, thickness: int) -> np.ndarray:
    return cv2.polylines(np.zeros(shape, np.float32), list(paths.astype(np.int32)), False, (1,), thickness)
