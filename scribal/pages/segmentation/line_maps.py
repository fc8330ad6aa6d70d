"""Runs the shipped line finder on a page, at a scale that suits the page's writing."""

import threading
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from scribal.pages.ink import stroke_width
from scribal.pages.segmentation.contrast import (
    AXIS,
    CLASSES,
    CORE,
    DIRECTION,
    HEIGHT,
    STRIDE,
    USUAL_HEIGHT,
    contrast,
    network_input,
)
from scribal.pages.segmentation.geometry import Framed, scaling, shift, weighted_median

WEIGHTS = Path(__file__).with_name("weights")
NETWORK_FILE = "line_finder.onnx"
_FIRST_PIXELS, _MOST_PIXELS = 700_000, 4_000_000  # the first is A4 at 85 dpi
_GOOD_HEIGHTS = 11, 34  # pixels; outside these, the page is looked at again
_GLANCE = 192  # pixels of the network's input, each way
_LEAST_GLANCED = 8  # line heights
_LEAST_ZOOM = 0.65  # so that a small note beside large writing is still seen
_PLAINLY_WRITTEN = 0.015  # probability of print; neater letters need all their detail to be told from it
_MOST_FAVOUR = 3  # the factor on the odds of handwriting against print, on a page that is mostly handwritten
_MARGIN = 16  # pixels of blank paper around the marks
_threads = threading.local()  # a network of OpenCV's holds its own scratch space


@dataclass(frozen=True)
class LineMaps:
    """What the network says of each cell, a square of STRIDE pixels of its input."""

    frame: np.ndarray  # from the source's pixels to cells
    handwritten: np.ndarray  # probabilities, like the next two
    printed: np.ndarray
    core: np.ndarray  # of being in the middle band of a line of either kind
    direction: np.ndarray  # complex: along the upright line; shorter the less sure
    axis: np.ndarray  # complex: at twice that angle
    height: np.ndarray  # of the line, in cells
    paper: np.ndarray  # the page's own tone between the marks

    @cached_property
    def written_length(self) -> float:
        """Of all handwritten lines, in their own heights."""
        return self._length(self.handwritten)

    @cached_property
    def printed_length(self) -> float:
        return self._length(self.printed)

    def usual_height(self) -> float:
        """In pixels of the input: the handwriting's, or without any the print's. NaN if there is no text."""
        kind = self.handwritten if self.written_length > 0.05 * self.printed_length else self.printed
        cells = (self.core > 0.5) & (kind > 0.5)
        return STRIDE * weighted_median(self.height[cells], 1 / self.height[cells]) if cells.any() else np.nan

    def _length(self, kind: np.ndarray) -> float:
        return float((2 / self.height[(self.core > 0.5) & (kind > 0.7)] ** 2).sum())


def line_maps(page: Framed) -> LineMaps:
    """`page` has dark ink. Its resolution need not be known."""
    area = page.image.size
    largest = min(2, np.sqrt(_MOST_PIXELS / area))
    scale = min(1, np.sqrt(_FIRST_PIXELS / area))
    if area < 3 * _FIRST_PIXELS:  # it may be a line or a word, which its strokes give away
        scale = min(scale, 2 / (stroke_width(page.image) or 1))
    scale = min(scale * _zoom(page, scale), largest)
    maps = _look(page, scale)
    if np.isnan(maps.usual_height()):
        for other in (0.4 * scale, min(2.2 * scale, 1, largest)):
            if abs(np.log(other / scale)) > 0.3 and (again := _look(page, other)).written_length > 5:
                maps, scale = again, other
                break
    for _ in range(2):
        height = maps.usual_height()
        better = min(scale * (USUAL_HEIGHT if height < USUAL_HEIGHT else 1.2 * USUAL_HEIGHT) / height, largest)
        if np.isnan(height) or _GOOD_HEIGHTS[0] <= height <= _GOOD_HEIGHTS[1] or abs(np.log(better / scale)) < 0.15:
            break
        maps, scale = _look(page, better), better
    return maps


def use_network(path: Path) -> None:
    """In this thread, from here on."""
    _threads.network = cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8))


def _zoom(page: Framed, scale: float) -> float:
    """What a glance at the busiest part of a large page says its scale should be multiplied by."""
    if page.image.size * scale**2 < 5 * _GLANCE**2:
        return 1
    step = max(1, round(STRIDE / scale))
    thumbnail = np.ascontiguousarray(page.image[::step, ::step])
    marks = (contrast(thumbnail, 5) > 25).astype(np.float32)
    busyness = cv2.boxFilter(marks, -1, (_GLANCE // STRIDE,) * 2, borderType=cv2.BORDER_CONSTANT)
    middle = step * np.array(cv2.minMaxLoc(busyness)[3])
    glance = _look(page.cropped(middle - _GLANCE / 2 / scale, middle + _GLANCE / 2 / scale), scale)
    if glance.written_length < max(_LEAST_GLANCED, glance.printed_length):
        return 1
    height = glance.usual_height()
    if height < _GOOD_HEIGHTS[0]:
        return USUAL_HEIGHT / height
    is_plain = np.median(glance.printed[glance.core > 0.5]) < _PLAINLY_WRITTEN
    return float(np.clip(USUAL_HEIGHT / height, _LEAST_ZOOM, 1)) if is_plain else 1


def _look(page: Framed, scale: float) -> LineMaps:
    small = page.resized(scale)
    marks = network_input(small.image)
    left, top, width, height = cv2.boundingRect((marks > 0.15).view(np.uint8))
    padding = [(_MARGIN, _MARGIN + -(side + 2 * _MARGIN) % 32) for side in (height, width)]
    if not hasattr(_threads, "network"):
        use_network(WEIGHTS / NETWORK_FILE)
    _threads.network.setInput(np.pad(marks[top : top + height, left : left + width], padding)[None, None])
    maps = _threads.network.forward()[0]
    core = 0.5 + 0.5 * np.tanh(maps[CORE] / 2)
    handwritten, printed = _kinds(maps[CLASSES], core > 0.5)
    frame = scaling(1 / STRIDE, 1 / STRIDE) @ shift(_MARGIN - left, _MARGIN - top) @ small.frame
    paper = Framed(cv2.dilate(small.image, np.ones((5, 5), np.uint8)), small.frame)
    return LineMaps(
        frame=frame,
        handwritten=handwritten,
        printed=printed,
        core=core,
        direction=maps[DIRECTION][0] + 1j * maps[DIRECTION][1],
        axis=maps[AXIS][0] + 1j * maps[AXIS][1],
        height=np.exp(maps[HEIGHT].clip(-2, 2)) * (USUAL_HEIGHT / STRIDE),
        paper=paper.seen_in(frame, printed.shape),
    )


def _kinds(logits: np.ndarray, cores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities of handwriting and of print. A neat word that could be either takes after its page."""
    odds = np.exp(logits - logits.max(0))
    _, handwritten, printed = odds / odds.sum(0)
    text = handwritten + printed
    share = handwritten[cores].sum() / max(text[cores].sum(), 1)
    favoured = handwritten * np.float32(np.interp(share, [0.1, 0.5], [1, _MOST_FAVOUR]))
    handwritten = text * favoured / (favoured + printed).clip(1e-9)
    return handwritten, text - handwritten
