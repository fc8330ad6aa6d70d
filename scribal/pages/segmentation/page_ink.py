"""One page's handwriting, block by block: the steps from the picture to clean ink, in order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scribal.pages.ink import stroke_width, with_dark_ink
from scribal.pages.segmentation.block_ink import WORKING_HEIGHT, BlockInk, block_ink, territories
from scribal.pages.segmentation.blocks import blocks_of
from scribal.pages.segmentation.geometry import Framed, mapped
from scribal.pages.segmentation.line_maps import LineMaps, line_maps
from scribal.pages.segmentation.sheet import flattened
from scribal.pages.segmentation.strands import found_strands, given_strands
from scribal.pages.segmentation.strokes import ink_within

_LARGEST_PAGE = 20_000_000  # pixels; A4 at 450 dpi
_MOST_BLOCKS = 6


@dataclass(frozen=True)
class PageInk:
    blocks: list[BlockInk]  # the longest first
    rotation: float = 0.0  # degrees clockwise, from 0 to 360, that put the first block upright
    has_print: bool = False


def page_ink(page: np.ndarray, given: Sequence[np.ndarray] = ()) -> PageInk:
    """`given` are the user's own lines, as polygons. They are taken for handwriting, and nothing else is."""
    sheet = Framed(page).resized(min(1, np.sqrt(_LARGEST_PAGE / page.size)))
    sheet, maps = _with_dark_ink(sheet if given else flattened(sheet))
    strands, print_cores = found_strands(maps)
    if given:
        strands = given_strands(given, maps)
    if not strands:
        return PageInk([], has_print=maps.printed_length > 5)
    blocks = blocks_of(strands, join=not given)[:_MOST_BLOCKS]
    land = territories(blocks, print_cores, maps, bool(given))
    inks, first = [], 1
    for block in blocks:
        inks.append(block_ink(sheet, block, range(first, first + len(block.lines)), land, maps))
        first += len(block.lines)
    return PageInk(inks, _rotation(inks[0].ink), maps.printed_length > 5)


def all_ink(page: np.ndarray) -> PageInk:
    """The page as it lies, as one line of one block."""
    whole = Framed(page).resized(min(1, np.sqrt(_LARGEST_PAGE / 2 / page.size)))
    whole = Framed(with_dark_ink(whole.image), whole.frame)
    whole = whole.resized(min(1, 2.8 / (stroke_width(whole.image) or 1)))
    ink, darkness = ink_within(whole.image, np.ones_like(whole.image))
    owners, heights = np.ones(ink.shape, np.uint16), np.array([WORKING_HEIGHT])
    return PageInk([BlockInk(Framed(ink, whole.frame), owners, darkness, whole.frame[0, 0], heights)])


def _with_dark_ink(sheet: Framed) -> tuple[Framed, LineMaps]:
    """A pattern around the paper can pass for a negative's light marks, so the network has the last word."""
    darkened = Framed(with_dark_ink(sheet.image), sheet.frame)
    maps = line_maps(darkened)
    if darkened.image is not sheet.image:
        plain = line_maps(sheet)
        if _clarity(plain) > _clarity(maps):
            return sheet, plain
    return darkened, maps


def _clarity(maps: LineMaps) -> float:
    """How much text there is whose direction is plain. The gaps between strokes show little of it."""
    sure = np.maximum(maps.handwritten, maps.printed) * maps.core * np.abs(maps.direction)
    return float(((sure / maps.height) ** 2).sum())


def _rotation(upright: Framed) -> float:
    middle = np.array(upright.image.shape[::-1]) / 2
    start, end = mapped(np.array([middle, middle + np.array([1, 0])]), np.linalg.inv(upright.frame))
    return round(float(np.degrees(-np.arctan2(*(end - start)[::-1]))), 1) % 360
