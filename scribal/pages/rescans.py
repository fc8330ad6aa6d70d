"""A grey page as it might have come from other paper, another pen or another scanner. Each is repeatable."""

import cv2
import numpy as np

from scribal.pages.damage import damage_masks
from scribal.pages.ink import stroke_width


def stained(page: np.ndarray) -> np.ndarray:
    """Grey ink on mottled, grainy paper, half of it under stains that take 30 to 50% of the light."""
    rng = np.random.default_rng(int(page.sum()))
    blots = np.logical_or(*damage_masks(tuple(side // 4 + 1 for side in page.shape), 0.5, rng)) * rng.uniform(0.3, 0.5)
    mottling = rng.uniform(0.75, 0.95, (6, 8))
    return _on_paper(page, _stretched(1 - blots, page) * _stretched(mottling, page), rng)


def textured(page: np.ndarray) -> np.ndarray:
    """Grey ink on paper with fibres in both directions, about as wide as a stroke."""
    rng = np.random.default_rng(int(page.sum()))
    height, width = page.shape
    shapes = (height // 3 + 1, width // 12 + 1), (height // 12 + 1, width // 3 + 1)
    across, down = (_stretched(rng.standard_normal(shape, np.float32), page) for shape in shapes)
    return _on_paper(page, 0.8 + 0.05 * (across + down), rng)


def skewed(page: np.ndarray, degrees: float) -> np.ndarray:
    size = np.array(page.shape[::-1])
    turn = cv2.getRotationMatrix2D((size / 2).tolist(), degrees, 1)
    grown = np.ceil(np.abs(turn[:, :2]) @ size).astype(int)
    turn[:, 2] += (grown - size) / 2
    return cv2.warpAffine(page, turn, grown.tolist(), borderValue=(float(np.percentile(page[::4, ::4], 90)),))


def with_pen(page: np.ndarray, factor: float) -> np.ndarray:
    """Strokes about `factor` times as wide, to the nearest pixel."""
    change = max(1, round(abs(factor - 1) * (stroke_width(page) or 0)))
    nib = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (change + 1, change + 1))
    return cv2.erode(page, nib) if factor > 1 else cv2.dilate(page, nib)


def as_jpeg(page: np.ndarray, quality: int) -> np.ndarray:
    content = cv2.imencode(".jpg", page, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(content, cv2.IMREAD_GRAYSCALE))


def _stretched(field: np.ndarray, page: np.ndarray) -> np.ndarray:
    return cv2.resize(field.astype(np.float32), page.shape[::-1])


def _on_paper(page: np.ndarray, light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    grain = 5 * rng.standard_normal(page.shape, np.float32)
    return ((50 + np.float32(0.8) * page) * light + grain).clip(0, 255).astype(np.uint8)
