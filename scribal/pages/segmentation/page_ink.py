"""One page's handwriting, block by block: the steps from the picture to clean ink, in order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scribal.pages.ink import stroke_width, with_dark_ink
from scribal.pages.segmentation.block_ink import WORKING_HEIGHT, BlockInk, block_ink, territories
from scribal.pages.segmentation.blocks import Block, blocks_of
from scribal.pages.segmentation.geometry import Framed
from scribal.pages.segmentation.line_maps import LEAST_SKEW, LineMaps
from scribal.pages.segmentation.sheet import flattened
from scribal.pages.segmentation.strands import found_strands, given_strands
from scribal.pages.segmentation.strokes import ink_within
from scribal.pages.segmentation.survey import surveyed

_LARGEST_PAGE = 10_000_000  # pixels, when all ink counts
_MOST_BLOCKS = 6
_LEAST_PRINT, _LEAST_TO_LEVEL = 5, 20  # line heights


@dataclass(frozen=True)
class PageInk:
    blocks: list[BlockInk]  # the longest first
    has_print: bool = False


def page_ink(page: np.ndarray, given: Sequence[np.ndarray] = ()) -> PageInk:
    """`given` are the user's own lines, as polygons. They are taken for handwriting, and nothing else is."""
    sheet, maps = _with_dark_ink(Framed(page) if given else flattened(Framed(page)))
    blocks, print_cores = _blocks(maps, given)
    if blocks and (upright := _upright(sheet, maps, blocks[0].angle)) is not sheet:
        # Seen upright, a turned page gets the very lines that it would have had if scanned so.
        sheet, maps = upright, surveyed(upright)
        blocks, print_cores = _blocks(maps, given)
    has_print = maps.printed_length > _LEAST_PRINT
    if not blocks:
        return PageInk([], has_print)
    land = territories(blocks, print_cores, maps, bool(given))
    inks, first = [], 1
    for block in blocks:
        inks.append(block_ink(sheet, block, range(first, first + len(block.lines)), land, maps, _size(page)))
        first += len(block.lines)
    return PageInk(inks, has_print)


def all_ink(page: np.ndarray) -> PageInk:
    """The page as it lies, as one line of one block."""
    whole = Framed(page).resized(min(1, np.sqrt(_LARGEST_PAGE / page.size)))
    whole = Framed(with_dark_ink(whole.image), whole.frame)
    whole = whole.resized(min(1, 2.8 / (stroke_width(whole.image) or 1)))
    ink, darkness = ink_within(whole.image, np.ones_like(whole.image))
    owners, heights = np.ones(ink.shape, np.uint16), np.array([WORKING_HEIGHT])
    return PageInk(
        [BlockInk(Framed(ink, whole.frame), owners, darkness, whole.frame[0, 0], heights, _size(page), has_lines=False)]
    )


def _upright(sheet: Framed, maps: LineMaps, angle: float) -> Framed:
    quarters = round(angle / (np.pi / 2))
    if abs(angle - quarters * np.pi / 2) > LEAST_SKEW and maps.written_length > _LEAST_TO_LEVEL:
        return maps.around(maps.core > 0.3, angle, sheet)
    return sheet.turned(quarters % 4) if quarters % 4 else sheet


def _blocks(maps: LineMaps, given: Sequence[np.ndarray]) -> tuple[list[Block], np.ndarray]:
    strands, print_cores = found_strands(maps)
    blocks = blocks_of(given_strands(given, maps), join=False) if given else blocks_of(strands)
    return blocks[:_MOST_BLOCKS], print_cores


def _size(page: np.ndarray) -> tuple[int, int]:
    return page.shape[1], page.shape[0]


def _with_dark_ink(sheet: Framed) -> tuple[Framed, LineMaps]:
    """A pattern around the paper can pass for a negative's light marks, so the network has the last word."""
    darkest, usual, lightest = np.percentile(sheet.image[::16, ::16], [0.5, 40, 99.5])
    if usual > 128 and usual - darkest > 4 * (lightest - usual):  # plainly dark marks on light paper
        return sheet, surveyed(sheet)
    darkened = Framed(with_dark_ink(sheet.image), sheet.frame)
    maps = surveyed(darkened)
    if darkened.image is not sheet.image:
        plain = surveyed(sheet)
        if _clarity(plain) > _clarity(maps):
            return sheet, plain
    return darkened, maps


def _clarity(maps: LineMaps) -> float:
    """How much text there is whose direction is plain. The gaps between strokes show little of it."""
    sure = np.maximum(maps.handwritten, maps.printed) * maps.core * np.abs(maps.direction)
    return float(((sure / maps.height) ** 2).sum())
