"""A grey page as it might have come from other paper, another pen, a scanner or a camera. Each is repeatable."""

from collections.abc import Sequence

import cv2
import numpy as np

from scribal.pages.damage import damage_masks
from scribal.pages.ink import stroke_width
from scribal.pages.scenes.clutter import SURFACES
from scribal.pages.scenes.lettering import EM, plain_typeface, printed_line
from scribal.pages.scenes.scene import Scene, smooth_noise
from scribal.pages.segmentation.geometry import corners


def stained(page: np.ndarray) -> np.ndarray:
    """Grey ink on mottled, grainy paper, half of it under stains that take 30 to 50% of the light."""
    rng = np.random.default_rng(int(page.sum()))
    blots = np.logical_or(*damage_masks(tuple(side // 4 + 1 for side in page.shape), 0.5, rng)) * rng.uniform(0.3, 0.5)
    mottling = rng.uniform(0.75, 0.95, (6, 8))
    return _in_light(page, _stretched(1 - blots, page) * _stretched(mottling, page), rng)


def textured(page: np.ndarray) -> np.ndarray:
    """Grey ink on paper with fibres in both directions, about as wide as a stroke."""
    rng = np.random.default_rng(int(page.sum()))
    height, width = page.shape
    shapes = (height // 3 + 1, width // 12 + 1), (height // 12 + 1, width // 3 + 1)
    across, down = (_stretched(rng.standard_normal(shape, np.float32), page) for shape in shapes)
    return _in_light(page, 0.8 + 0.05 * (across + down), rng)


def on_paper(page: np.ndarray, paper: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Grey ink on any part of a picture of blank paper, which is mirrored until it is large enough."""
    top, left = (int(rng.integers(side)) for side in paper.shape)
    tiled = cv2.copyMakeBorder(paper, 0, len(page), 0, page.shape[1], cv2.BORDER_REFLECT)
    grey = cv2.GaussianBlur(Scene(page).faded(0.7).image, (0, 0), 0.6)
    return cv2.multiply(grey, tiled[top : top + len(page), left : left + page.shape[1]], scale=1 / 255)


def skewed(page: np.ndarray, degrees: float) -> np.ndarray:
    size = np.array(page.shape[::-1])
    turn = cv2.getRotationMatrix2D((size / 2).tolist(), degrees, 1)
    grown = np.ceil(np.abs(turn[:, :2]) @ size).astype(int)
    turn[:, 2] += (grown - size) / 2
    return cv2.warpAffine(page, turn, grown.tolist(), borderValue=(float(np.percentile(page[::4, ::4], 90)),))


def turned(page: np.ndarray, quarters: int = 1) -> np.ndarray:
    """Anticlockwise."""
    return np.ascontiguousarray(np.rot90(page, quarters))


def photographed(page: np.ndarray) -> np.ndarray:
    """On wood, cloth or stone, in uneven light, by a 5-megapixel camera that is tilted by up to 20 degrees."""
    rng = np.random.default_rng(int(page.sum()))
    size = (1920, 2560) if len(page) > page.shape[1] else (2560, 1920)
    sheet = Scene(page).scaled(rng.uniform(0.68, 0.8) * min(np.divide(size, page.shape[::-1]))).image
    outline = corners(0, 0, *sheet.shape[::-1])
    distance = 0.65 * np.hypot(*size) * rng.uniform(0.85, 1.2)
    tilt = cv2.Rodrigues(np.radians(rng.uniform(-1, 1, 3) * (20, 12, 8)))[0]
    in_space = (outline - outline.mean(0)) @ tilt[:, :2].T
    seen = in_space[:, :2] * distance / (distance + in_space[:, 2:]) + np.divide(size, 2)
    matrix = cv2.getPerspectiveTransform(outline.astype(np.float32), seen.astype(np.float32))
    surface = cv2.resize(SURFACES[rng.integers(len(SURFACES))]((size[1] // 2, size[0] // 2), rng), size)
    picture = cv2.warpPerspective(sheet, matrix, size, surface, borderMode=cv2.BORDER_TRANSPARENT)
    light = 0.85 + 0.05 * smooth_noise(picture.shape, 1500, rng)
    grain = 3 * rng.standard_normal(picture.shape, np.float32)
    return as_jpeg((cv2.GaussianBlur(picture, (0, 0), 0.7) * light + grain).clip(0, 255).astype(np.uint8), 85)


def among_print(lines: Sequence[np.ndarray]) -> np.ndarray:
    """A worksheet: each image of a line of handwriting answers four lines of print."""
    rng = np.random.default_rng(int(lines[0].sum()))
    width = max(line.shape[1] for line in lines)
    pitch = max(width // 32, 12)
    sheet = Scene.blank(sum(len(line) + 6 * pitch for line in lines) + 2 * pitch, width + 4 * pitch)
    top = pitch
    for line in lines:
        for row in range(4):
            question = printed_line(plain_typeface(), 75, rng).scaled(0.75 * pitch / EM)
            sheet.paste(question, 2 * pitch, top + row * pitch)
        whitened = cv2.convertScaleAbs(line, alpha=255 / max(float(np.percentile(line, 60)), 1))
        sheet.paste(Scene(whitened), 2 * pitch, top + 9 * pitch // 2)
        top += len(line) + 6 * pitch
    return sheet.image


def two_hands(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One page above the other."""
    page = Scene.blank(len(first) + len(second), max(first.shape[1], second.shape[1]))
    page.paste(Scene(first), 0, 0)
    page.paste(Scene(second), 0, len(first))
    return page.image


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


def _in_light(page: np.ndarray, light: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    grain = 5 * rng.standard_normal(page.shape, np.float32)
    return ((50 + np.float32(0.8) * page) * light + grain).clip(0, 255).astype(np.uint8)
