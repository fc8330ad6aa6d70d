"""A grey page with its lines of text, which follow it through pasting and warping."""

from dataclasses import dataclass, field, replace
from typing import Self

import cv2
import numpy as np

from scribal.formats.page_xml import TextLine

HAND, PRINT = "hand", "print"  # the zones of a scene's lines


@dataclass
class Scene:
    image: np.ndarray  # (height, width) uint8
    lines: list[TextLine] = field(default_factory=list)

    @classmethod
    def blank(cls, height: int, width: int) -> Self:
        return cls(np.full((height, width), 255, np.uint8))

    def paste(self, other: Scene, left: int, top: int) -> None:
        """Lays `other`, which is on white, over this page as ink. What sticks out is cut off."""
        height, width = other.image.shape
        target = self.image[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
        if target.size:
            source = other.image[max(-top, 0) :, max(-left, 0) :][: len(target), : target.shape[1]]
            target[:] = cv2.multiply(target, source, scale=1 / 255)
            self.lines += [moved(line, np.array([[1, 0, left], [0, 1, top], [0, 0, 1]])) for line in other.lines]

    def scaled(self, across: float, down: float | None = None) -> Scene:
        height, width = self.image.shape
        size = max(1, round(width * across)), max(1, round(height * (down or across)))
        image = cv2.resize(self.image, size, interpolation=cv2.INTER_AREA if across < 1 else cv2.INTER_LINEAR)
        matrix = np.diag([size[0] / width, size[1] / height, 1])
        return Scene(image, [moved(line, matrix) for line in self.lines])

    def warped(self, matrix: np.ndarray, size: tuple[int, int], paper: float = 255) -> Scene:
        """Through a (3, 3) homography, to `size` (width, height)."""
        image = cv2.warpPerspective(self.image, matrix, size, borderValue=(paper,))
        return Scene(image, [moved(line, matrix) for line in self.lines])

    def rotated(self, degrees: float, paper: float = 255) -> Scene:
        """Anticlockwise, on a canvas that has grown to hold it."""
        size = np.array(self.image.shape[::-1])
        turn = cv2.getRotationMatrix2D(((size - 1) / 2).tolist(), degrees, 1)
        grown = np.ceil(np.abs(turn[:, :2]) @ size - 1e-6).astype(int)
        turn[:, 2] += (grown - size) / 2
        return self.warped(np.vstack([turn, [0, 0, 1]]), (int(grown[0]), int(grown[1])), paper)

    def mirrored(self) -> Scene:
        """Left for right. Up stays up, so it stands in for the scripts that run from the right."""
        matrix = np.array([[-1, 0, self.image.shape[1] - 1], [0, 1, 0], [0, 0, 1]])
        lines = [moved(line, matrix) for line in self.lines]
        lines = [line if line.baseline is None else replace(line, baseline=line.baseline[::-1]) for line in lines]
        return Scene(cv2.flip(self.image, 1), lines)

    def faded(self, strength: float) -> Scene:
        """With this share of its ink's darkness."""
        return Scene(cv2.addWeighted(self.image, strength, self.image, 0, 255 * (1 - strength)), self.lines)


def moved(line: TextLine, matrix: np.ndarray) -> TextLine:
    def move(points: np.ndarray) -> np.ndarray:
        return cv2.perspectiveTransform(points[None].astype(float), matrix.astype(float))[0]

    return replace(line, polygon=move(line.polygon), baseline=None if line.baseline is None else move(line.baseline))


def as_line(image: np.ndarray, zone: str) -> Scene:
    """A level line of text on white, cropped and outlined. Without ink it has no line."""
    left, top, width, height = cv2.boundingRect((image < 200).view(np.uint8))
    if not width:
        return Scene(image)
    image = np.pad(image[top : top + height, left : left + width], 3, constant_values=255)
    height, width = image.shape
    ink = (image < 200).view(np.uint8)
    middle = int(np.average(np.arange(height), weights=ink.sum(1)))
    envelope = cv2.dilate(ink, np.ones((5, height // 2 | 1), np.uint8))
    envelope[middle - height // 6 : middle + height // 6 + 1] = 1
    outline = max(cv2.findContours(envelope, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    baseline = np.array([(0, middle + height / 6), (width, middle + height / 6)])
    return Scene(image, [TextLine(outline[:, 0].astype(float), baseline, zone)])


def smooth_noise(shape: tuple[int, ...], cell: float | tuple[float, float], rng: np.random.Generator) -> np.ndarray:
    """float32 of about unit variance, with bumps `cell` pixels high and wide."""
    grid = (np.array(shape) / cell).astype(int) + 2
    return cv2.resize(rng.standard_normal(grid, np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)


def log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
