"""A block of handwriting turned upright, as an ink map without print, ruling or dirt, and the line of each pixel."""

from dataclasses import dataclass

import cv2
import numpy as np

from scribal.pages.ink import INK
from scribal.pages.segmentation.blocks import Block
from scribal.pages.segmentation.geometry import Framed, corners, mapped
from scribal.pages.segmentation.line_maps import LineMaps
from scribal.pages.segmentation.strands import Strand
from scribal.pages.segmentation.strokes import ink_within

WORKING_HEIGHT = 40  # pixels; lines are brought to this height to find their ink
_MOST_PIXELS = 8_000_000
_BODY, _REACH = 0.55, 1.6  # heights from a line's core: what is its own, and how far a loop of its letters may go
_MOSTLY = 0.6  # a mark with this share of its pixels in the body of lines is kept whole


@dataclass(frozen=True)
class BlockInk:
    ink: Framed  # an ink map, as in `scribal.pages.ink`
    owners: np.ndarray  # uint16: the line that each pixel is nearest to, counted from 1
    darkness: np.ndarray  # the contrast of each pixel
    scale: float  # its pixels for each of the source's
    heights: np.ndarray  # of each line, in its pixels
    source_size: tuple[int, int]  # the page's width and height
    has_lines: bool = True  # False: all of a page's ink, with a nominal height

    @property
    def rotation(self) -> float:
        """The degrees clockwise by which it was turned: 0, 90, 180 or 270, give or take its skew."""
        middle = np.array(self.ink.image.shape[::-1]) / 2
        start, end = self.ink.in_source(np.array([middle, middle + np.array([1, 0])]))
        return round((float(np.degrees(-np.arctan2(*(end - start)[::-1]))) + 45) % 360 - 45, 1) + 0.0


@dataclass(frozen=True)
class Territories:
    """In the cells of the network's maps."""

    owners: np.ndarray  # the nearest line within reach, counted from 1 through all blocks; 0 where print is nearer
    body: np.ndarray  # where any mark is handwriting


def territories(blocks: list[Block], print_cores: np.ndarray, maps: LineMaps, given: bool = False) -> Territories:
    """Lines that were `given` have exactly their outlines."""
    cores = np.zeros(print_cores.shape, np.uint16)
    lines = [line for block in blocks for line in block.lines]
    heights = np.zeros(len(lines) + 1, np.float32)
    for label, line in enumerate(lines, 1):
        heights[label] = _height(line)
        for strand in line:
            cores[strand.cells[:, 1], strand.cells[:, 0]] = label
    if given:
        return Territories(cores, cores > 0)
    seeds = (cores > 0) | print_cores
    distance, nearest = cv2.distanceTransformWithLabels(
        (~seeds).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    owners = cores[seeds][nearest - 1]
    reach = heights[owners]
    owners[distance > _REACH * reach] = 0
    likely = maps.handwritten > 0.35
    return Territories(owners, (owners > 0) & (distance <= _BODY * reach + 1) & likely)


def block_ink(
    sheet: Framed, block: Block, labels: range, land: Territories, maps: LineMaps, source_size: tuple[int, int]
) -> BlockInk:
    """`labels` are those of the block's lines in `land`."""
    own = (land.owners >= labels.start) & (land.owners < labels.stop)
    to_sheet = sheet.frame @ np.linalg.inv(maps.frame)
    hull = cv2.convexHull(cv2.findNonZero(own.view(np.uint8))).reshape(-1, 2)
    outline = mapped(np.concatenate([hull + corner for corner in corners(-0.5, -0.5, 1, 1)]), to_sheet)
    crop = sheet.cropped(outline.min(0), outline.max(0))
    cell = to_sheet[0, 0] / to_sheet[2, 2]  # pixels of the sheet
    scale = min(WORKING_HEIGHT / (block.height * cell), 2)
    scale = min(scale, np.sqrt(_MOST_PIXELS / crop.image.size))
    upright = crop.resized(scale)
    if block.angle:
        upright = upright.levelled(block.angle, mapped(outline, upright.frame @ np.linalg.inv(sheet.frame)))

    shape = upright.image.shape
    owners = np.where(own, land.owners - (labels.start - 1), 0).astype(np.uint16)
    owners = Framed(owners, maps.frame).seen_in(upright.frame, shape, labels=True)
    body = Framed((land.body & own).view(np.uint8), maps.frame).seen_in(upright.frame, shape, labels=True)
    ink, darkness = ink_within(upright.image, body)
    heights = np.array([_height(line) for line in block.lines]) * cell * scale
    return BlockInk(Framed(_kept(ink, body, owners), upright.frame), owners, darkness, scale, heights, source_size)


def _height(line: list[Strand]) -> float:
    return float(np.average([strand.height for strand in line], weights=[strand.length for strand in line]))


def _kept(ink: np.ndarray, body: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Of a mark that runs far outside the lines, such as a flourish or a frame, only what is inside."""
    marked = (ink >= INK).view(np.uint8)
    count, marks = cv2.connectedComponents(marked)
    pixels = np.flatnonzero(marked.view(bool))
    mark, inside = marks.ravel()[pixels].astype(int), body.ravel()[pixels] > 0
    share = np.bincount(mark, inside, count) / np.bincount(mark, minlength=count).clip(1)
    keep = np.where(share[mark] > _MOSTLY, owners.ravel()[pixels] > 0, inside & (share[mark] > 0.15))
    marked.ravel()[pixels[~keep]] = 0
    return ink * cv2.dilate(marked, np.ones((3, 3), np.uint8))  # the dilation keeps strokes' soft edges
