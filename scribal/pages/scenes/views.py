"""Training crops for the line finder: a labelled page turned, scaled, cluttered and badly scanned."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from scribal.pages.scenes.scene import log_uniform
from scribal.pages.scenes.targets import ANGLE_STEPS, HEIGHT_STEPS, OTHER, Labelled
from scribal.pages.segmentation.contrast import STRIDE, USUAL_HEIGHT, network_input

SIDE = 224


@dataclass(frozen=True)
class View:
    """`page` is (SIDE, SIDE), and the others are a quarter as high and wide."""

    page: np.ndarray
    classes: np.ndarray
    weights: np.ndarray  # of `classes` in the loss
    core: np.ndarray
    angle: np.ndarray  # radians
    height: np.ndarray  # logarithm, over USUAL_HEIGHT


def random_view(source: Labelled, overlays: Sequence[np.ndarray], rng: np.random.Generator) -> View:
    """`overlays` are marks on white, at least SIDE high and wide."""
    centre, scale = _place(source, rng)
    degrees = rng.normal(0, 2) if rng.random() < 0.6 else rng.uniform(-25, 25)
    degrees += 90 * rng.choice(4, p=[0.4, 0.2, 0.2, 0.2]) + 45 * (rng.random() < 0.05)
    matrix = cv2.getRotationMatrix2D(centre.tolist(), degrees, scale).astype(float)
    matrix[:, 2] += SIDE / 2 - centre
    page = _warped(source.image, matrix, scale)
    matrix[:, 2] -= 0.5
    maps = cv2.warpAffine(source.maps, matrix / 2, (SIDE // 2, SIDE // 2), flags=cv2.INTER_NEAREST)
    if rng.random() < 0.08:
        page, maps = _cropped_tightly(page, maps, rng)
    page = _rescanned(page, overlays, rng)

    cells = maps[:: STRIDE // 2, :: STRIDE // 2]
    return View(
        network_input(page) * np.float32(log_uniform(0.45, 1.2, rng) if rng.random() < 0.4 else 1),
        cells[..., 0].astype(np.int64),
        np.where(cells[..., 0] == OTHER, source.completeness, 1).astype(np.float32),
        cv2.resize(maps[..., 1].astype(np.float32), cells.shape[:2], interpolation=cv2.INTER_AREA),
        (cells[..., 2] * (2 * np.pi / ANGLE_STEPS) - np.radians(degrees)).astype(np.float32),
        (cells[..., 3] / HEIGHT_STEPS + np.log(scale / USUAL_HEIGHT)).astype(np.float32),
    )


def _place(source: Labelled, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """A point of the page, mostly near a line, and the scale to see it at."""
    anywhere = rng.uniform(0, source.image.shape[::-1])
    if not len(source.centres):
        return anywhere, log_uniform(0.5, 1.5, rng)
    *near, height = source.centres[rng.integers(len(source.centres))]
    wanted = USUAL_HEIGHT * np.exp(rng.triangular(-0.85, 0.05, 1.15))
    scale = float(np.clip(wanted / height, 0.3, 3))
    return anywhere if rng.random() < 0.15 else near + rng.normal(0, SIDE / 5 / scale, 2), scale


def _warped(image: np.ndarray, matrix: np.ndarray, scale: float) -> np.ndarray:
    """Drawn large and shrunk where thin strokes would otherwise be skipped."""
    fine = 2 if scale < 0.8 else 1
    matrix = fine * matrix + [[0, 0, (fine - 1) / 2]] * 2
    paper = float(np.median(image[::40, ::40]))
    large = cv2.warpAffine(image, matrix, (fine * SIDE, fine * SIDE), borderValue=(paper,))
    return cv2.resize(large, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _cropped_tightly(page: np.ndarray, maps: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """As a file that holds one word or one line is seen."""
    top, left = rng.integers(SIDE // 2 - 45, SIDE // 2 - 12), rng.integers(SIDE // 2 - 25)
    kept = np.zeros(page.shape, bool)
    kept[top : SIDE - top, left : SIDE - left] = True
    return np.where(kept, page, np.uint8(np.percentile(page, 70))), maps * kept[::2, ::2, None]


def _rescanned(page: np.ndarray, overlays: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.3:  # a broader pen
        page = cv2.erode(page, np.ones(rng.integers(1, 3, 2), np.uint8))
    if rng.random() < 0.25:  # a bilevel scan
        large = cv2.resize(network_input(page), None, fx=2, fy=2)
        bilevel = (large < rng.uniform(0.25, 0.45)).view(np.uint8) * np.uint8(255)
        page = cv2.resize(bilevel, page.shape, interpolation=cv2.INTER_AREA)
    for _ in range(rng.choice(3, p=[0.57, 0.33, 0.1])):
        overlay = np.rot90(overlays[int(rng.integers(len(overlays)))], int(rng.integers(4)))
        top, left = (rng.integers(side - SIDE + 1) for side in overlay.shape)
        page = cv2.multiply(page, np.ascontiguousarray(overlay[top : top + SIDE, left : left + SIDE]), scale=1 / 255)
    if rng.random() < 0.25:
        page = cv2.GaussianBlur(page, (0, 0), rng.uniform(0.4, 1))
    if rng.random() < 0.25:
        noise = rng.standard_normal(page.shape, np.float32) * rng.uniform(1, 5)
        page = (0.9 * page.astype(np.float32) + noise).clip(0, 255).astype(np.uint8)
    return page
