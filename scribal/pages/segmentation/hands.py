"""The handwriting of a document, hand by hand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scribal.pages.segmentation.block_ink import BlockInk
from scribal.pages.segmentation.geometry import weighted_median
from scribal.pages.segmentation.grouping import LENIENT, SUBSTANTIAL, grouped, same_hand_log_ratio, unevenness
from scribal.pages.segmentation.lines import Line, adjoining, lines_of
from scribal.pages.segmentation.page_ink import PageInk, all_ink, page_ink
from scribal.pages.segmentation.strokes import slenderness
from scribal.pages.segmentation.styles import shipped_styles
from scribal.pages.writing_size import writing_size

HEIGHT_PER_SIZE = 2.65  # the median over six corpora
_LEAST_FOR_A_HAND = 15  # short words, beside the main hand
_LEAST_WRITING = 0.7  # short words on a page; less is taken for a stray mark
_LEAST_SLENDERNESS = 2.5  # clumps of dots have about 2, and 99 in 100 of CEDAR's words over 3


@dataclass(frozen=True)
class Piece:
    """What one hand wrote in one block."""

    part: int
    block: BlockInk
    ink: np.ndarray  # the block's ink map, less the other hands


@dataclass(frozen=True)
class Hand:
    lines: list[Line]  # in reading order
    strays: frozenset[Line] = frozenset()  # those of `lines` that are unlike the rest, but too little for a hand

    @property
    def typical_lines(self) -> list[Line]:
        return [line for line in self.lines if line not in self.strays]

    @property
    def amount(self) -> float:
        """In short words."""
        return sum(line.amount for line in self.typical_lines)

    @cached_property
    def pieces(self) -> list[Piece]:
        """The ink that describes this hand, which leaves out the strays."""
        by_block: dict[int, list[Line]] = {}
        for line in self.typical_lines:
            by_block.setdefault(id(line.block), []).append(line)
        pieces = []
        for lines in by_block.values():
            block = lines[0].block
            kept = np.zeros(len(block.heights) + 1, np.uint8)
            kept[[line.label for line in lines]] = 1
            ink = block.ink.image if kept[1:].all() else block.ink.image * kept.take(block.owners)
            pieces.append(Piece(lines[0].part, block, ink))
        return pieces

    @cached_property
    def size(self) -> float:
        """Pixels of the source from one stroke to the next. The lines' height steadies what the strokes' gaps say."""
        lines = self.typical_lines
        from_gaps = writing_size([(piece.ink, piece.block.scale) for piece in self.pieces])
        if not lines[0].block.has_lines:
            return from_gaps
        heights = np.array([line.height / line.block.scale for line in lines])
        from_height = weighted_median(heights, np.array([line.amount for line in lines])) / HEIGHT_PER_SIZE
        return from_height if np.isnan(from_gaps) else float(np.sqrt(from_gaps * from_height))


@dataclass(frozen=True)
class Handwriting:
    hands: list[Hand]  # the one that wrote most is first
    rotations: list[float]  # for each page, the degrees clockwise that put its main hand upright
    reason: str = ""  # why there are no hands


def handwriting_on(pages: Sequence[np.ndarray], given: Mapping[int, Sequence[np.ndarray]] | None = None) -> Handwriting:
    """`given` has the user's own lines, as polygons, for any of the pages by their index."""
    inks = [page_ink(page, (given or {}).get(part, ())) for part, page in enumerate(pages)]
    by_page = [_hands_on_page(_lines_on(ink, part)) for part, ink in enumerate(inks)]
    rotations = [hands[0].typical_lines[0].block.rotation if hands else 0.0 for hands in by_page]
    if not any(by_page):
        only_print = any(ink.has_print for ink in inks)
        return Handwriting(
            [], rotations, "there is print, but no handwriting" if only_print else "there is no handwriting"
        )
    return Handwriting(_hands_of_document(by_page), rotations)


def whole_pages(pages: Sequence[np.ndarray]) -> Handwriting:
    """All ink as it lies, as one hand with one line on each page."""
    lines = [line for part, page in enumerate(pages) for line in _lines_on(all_ink(page), part)]
    return Handwriting([Hand(lines)] if lines else [], [0.0] * len(pages), "" if lines else "there is no ink")


def _lines_on(ink: PageInk, part: int) -> list[Line]:
    return [line for block in ink.blocks for line in lines_of(block, part)]


def _hands_on_page(lines: list[Line]) -> list[Hand]:
    amount = sum(line.amount for line in lines)
    if amount < _LEAST_WRITING or (amount < _LEAST_FOR_A_HAND and _are_specks(lines)):
        return []
    if len(lines) == 1:
        return [Hand(lines)]
    main, *others = _passages(lines)
    hands = [main, *filter(_is_enough_for_a_hand, others)]
    styles, variances = _pooled(hands)
    owners = {line: number for number, hand in enumerate(hands) for line in hand}
    strays: set[Line] = set()
    for scrap in (passage for passage in others if passage not in hands):
        (style,), (variance,) = _pooled([scrap])
        drift, between = LENIENT.drift, shipped_styles().between
        odds = same_hand_log_ratio(style, variance + drift, styles, variances + drift, between)
        owners |= dict.fromkeys(scrap, int(odds.argmax()))
        if odds.max() + LENIENT.odds < 0:
            strays.update(scrap)
    return [Hand([line for line in lines if owners[line] == number], frozenset(strays)) for number in range(len(hands))]


def _are_specks(lines: list[Line]) -> bool:
    """Dense dust has clumps that the network takes for a word, but it has no strokes."""
    return all(slenderness(piece.ink) < _LEAST_SLENDERNESS for piece in Hand(lines).pieces)


def _passages(lines: list[Line]) -> list[list[Line]]:
    """Groups of lines that are alike, the largest first."""
    model = shipped_styles()
    styles, amounts = np.array([line.style for line in lines]), np.array([line.amount for line in lines])
    variances, neighbours, is_long = model.variances(amounts), adjoining(lines), amounts >= SUBSTANTIAL
    variances = variances * unevenness(styles, variances, neighbours & is_long & is_long[:, None])
    groups = grouped(styles, variances, model.between, neighbours)
    order = (-np.bincount(groups, amounts)).argsort()
    return [[lines[index] for index in np.flatnonzero(groups == group)] for group in order]


def _is_enough_for_a_hand(lines: list[Line]) -> bool:
    """One odd line is more often a heading or a deletion."""
    amounts = [line.amount for line in lines if line.amount >= SUBSTANTIAL]
    return len(amounts) >= 2 and sum(amounts) >= _LEAST_FOR_A_HAND


def _hands_of_document(by_page: list[list[Hand]]) -> list[Hand]:
    """Pages are put in one document as one writer's work, so they are parted only if some page shows a second hand."""
    hands = [hand for page in by_page for hand in page]
    if len(by_page) == 1:
        return sorted(hands, key=lambda hand: -hand.amount)
    groups = np.zeros(len(hands), int)
    if any(len(page) > 1 for page in by_page):
        is_main = np.array([index == 0 for page in by_page for index in range(len(page))])
        styles, variances = _pooled([hand.typical_lines for hand in hands])
        groups = grouped(styles, variances, shipped_styles().between, is_main[:, None] & is_main, LENIENT)
    joined = []
    for group in np.unique(groups):
        members = [hands[index] for index in np.flatnonzero(groups == group)]
        strays = frozenset(line for hand in members for line in hand.strays)
        joined.append(Hand([line for hand in members for line in hand.lines], strays))
    return sorted(joined, key=lambda hand: -hand.amount)


def _pooled(passages: list[list[Line]]) -> tuple[np.ndarray, np.ndarray]:
    """Each passage's mean style, and its variance."""
    styles, variances = [], []
    for lines in passages:
        precisions = 1 / shipped_styles().variances(np.array([line.amount for line in lines]))
        styles.append(np.average([line.style for line in lines], 0, precisions))
        variances.append(1 / precisions.sum())
    return np.array(styles), np.array(variances)
