"""Runs the shipped line finder on a page, at a given scale."""

import threading
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from scribal.pages.segmentation.contrast import (
    AXIS,
    CLASSES,
    CORE,
    DIRECTION,
    HEIGHT,
    STRIDE,
    USUAL_HEIGHT,
    network_input,
)
from scribal.pages.segmentation.geometry import Framed, mapped, scaling, shift, weighted_median

WEIGHTS = Path(__file__).with_name("weights")
NETWORK_FILE = "line_finder.onnx"
LEAST_SKEW = np.radians(6)  # beyond this, small type begins to pass for handwriting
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
        return self.length(self.handwritten > 0.7)

    @cached_property
    def printed_length(self) -> float:
        return self.length(self.printed > 0.7)

    def usual_height(self) -> float:
        """In pixels of the input: the handwriting's, or without any the print's. NaN if there is no text."""
        kind = self.handwritten if self.written_length > 0.05 * self.printed_length else self.printed
        cells = (self.core > 0.5) & (kind > 0.5)
        return STRIDE * weighted_median(self.height[cells], 1 / self.height[cells]) if cells.any() else np.nan

    def around(self, cells: np.ndarray, angle: float, page: Framed) -> Framed:
        """The part of the mapped page that holds the lines in a mask, turned so that this angle is level."""
        to_page = page.frame @ np.linalg.inv(self.frame)
        margin = 3 * np.median(self.height[cells]) * to_page[0, 0] / to_page[2, 2]
        return page.levelled(angle, mapped(np.argwhere(cells)[:, ::-1], to_page), margin)

    def length(self, cells: np.ndarray) -> float:
        """Of the lines in a mask, in their own heights."""
        return float((2 / self.height[(self.core > 0.5) & cells] ** 2).sum())


def use_network(path: Path) -> None:
    """In this thread, from here on."""
    _threads.network = cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8))


def look(page: Framed, scale: float, thinned: bool = False) -> LineMaps:
    """`page` has dark ink. `thinned` takes a pixel off each stroke's width."""
    small = page.resized(scale)
    marks = network_input(small.image)
    if thinned:
        marks = cv2.erode(marks, np.ones((2, 2), np.uint8))
    left, top, width, height = cv2.boundingRect((marks > 0.15).view(np.uint8))
    padding = [(_MARGIN, _MARGIN + -(side + 2 * _MARGIN) % 32) for side in (height, width)]
    if not hasattr(_threads, "network"):
        use_network(WEIGHTS / NETWORK_FILE)
    _threads.network.setInput(np.pad(marks[top : top + height, left : left + width], padding)[None, None])
    maps = _threads.network.forward()[0]
    odds = np.exp(maps[CLASSES] - maps[CLASSES].max(0))
    _, handwritten, printed = odds / odds.sum(0)
    frame = scaling(1 / STRIDE, 1 / STRIDE) @ shift(_MARGIN - left, _MARGIN - top) @ small.frame
    paper = Framed(cv2.dilate(small.image, np.ones((5, 5), np.uint8)), small.frame)
    return LineMaps(
        frame=frame,
        handwritten=handwritten,
        printed=printed,
        core=0.5 + 0.5 * np.tanh(maps[CORE] / 2),
        direction=maps[DIRECTION][0] + 1j * maps[DIRECTION][1],
        axis=maps[AXIS][0] + 1j * maps[AXIS][1],
        height=np.exp(maps[HEIGHT].clip(-2, 2)) * (USUAL_HEIGHT / STRIDE),
        paper=paper.seen_in(frame, printed.shape),
    )
