"""The handwriting found in a document, for any page method. It obeys the user's overrides."""

import threading
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from scribal.corpora.corpus import Corpus
from scribal.corpora.document import Document, Region, as_page
from scribal.corpora.loader import Placement
from scribal.corpora.manifest import Sample
from scribal.encoding.features import Features, LocalFeatures
from scribal.formats.image import read_page
from scribal.formats.page_xml import read_layout
from scribal.pages.ink import with_dark_ink
from scribal.pages.segmentation.contrast import contrast
from scribal.pages.segmentation.geometry import Framed, corners, mapped, scaling
from scribal.pages.segmentation.hands import Hand, Handwriting, Piece, handwriting_on, whole_pages

_BLANK_SIDE = 64  # pixels of the page that stands for no handwriting
_latest = threading.local()  # describing a page, listing its hands and describing each all need the same answer


@dataclass(frozen=True)
class OutlinedRegion(Region):
    """A line whose box would take in its neighbours if it slopes."""

    polygon: tuple[tuple[float, float], ...] = ()


@dataclass(frozen=True)
class Cleaned:
    """One hand, upright, on white and at the source's resolution. Each block of it is a page."""

    document: Document
    sources: tuple[tuple[int, np.ndarray], ...] = ()  # each page's part, and the homography back to it

    def in_source[F: Features](self, features: F) -> F:
        """Features of `document`, placed on the pages that it was made from."""
        if not isinstance(features, LocalFeatures) or not self.sources:
            return features
        positions, parts = features.positions.astype(float), features.parts.copy()
        for page, (part, matrix) in enumerate(self.sources):
            rows = features.parts == page
            positions[rows], parts[rows] = mapped(positions[rows], matrix), part
        return replace(features, positions=positions, parts=parts)


def find_handwriting(document: Document) -> Handwriting:
    """All hands of a document of pages. Each thread remembers its latest answer."""
    pages = [np.ascontiguousarray(as_page(part)) for part in document.parts]
    key = [(page.shape, zlib.crc32(page.data)) for page in pages], document.whole_page, list(document.given_lines)
    if getattr(_latest, "key", None) != key:
        _latest.answer = whole_pages(pages) if document.whole_page else handwriting_on(pages, _outlines(document))
        _latest.key = key
    return _latest.answer


def chosen_hand(document: Document) -> Hand | None:
    """The hand that the user picked, or else the main one. None if there is no such hand."""
    hands, number = find_handwriting(document).hands, document.hand or 0
    return hands[number] if 0 <= number < len(hands) else None


def absence_of(document: Document) -> str:
    """Why there is no `chosen_hand`; empty if there is one."""
    found, number = find_handwriting(document), document.hand or 0
    if found.hands and number >= len(found.hands):
        return f"there is no hand {number}; `scribal segment` shows the hands, which are counted from 0"
    return found.reason


def regions_of(hand: Hand) -> list[Region]:
    return [Region(line.part, (line.box[0], line.box[1], line.box[2], line.box[3])) for line in hand.lines]


def cleaned(document: Document) -> Cleaned:
    """What a method sees of a document when it finds the handwriting. Without any, that is a blank page."""
    hand = chosen_hand(document)
    pieces = hand.pieces if hand else []
    pages = [_alone(piece, as_page(document.parts[piece.part])) for piece in pieces]
    parts = [page.image for page in pages] or [np.full((_BLANK_SIDE, _BLANK_SIDE), 255, np.uint8)]
    sources = tuple((piece.part, np.linalg.inv(page.frame)) for piece, page in zip(pieces, pages, strict=True))
    return Cleaned(replace(document, parts=parts, whole_page=True, hand=None, given_lines=()), sources)


def with_found_handwriting(corpus: Corpus) -> Corpus:
    """For training: each page is read as the longest block of what `cleaned` gives."""
    return replace(corpus, read=lambda sample: cleaned(corpus.document([sample])).document.parts[0])


def given_lines(layout: Path, root: Path, file: Sample, part: int) -> list[Region]:
    """`Document.given_lines` from the ALTO or PAGE file of an image, in the pixels of the page as it is loaded."""
    height, width = read_page(root / file.path, file.page).shape
    placement = Placement.of(root, file)
    origin = placement.left / placement.x_scale, placement.top / placement.y_scale
    regions: list[Region] = []
    for line in read_layout(layout).fitted_to(width, height):
        polygon = line.polygon - origin
        (left, top), (across, down) = polygon.min(0).tolist(), np.ptp(polygon, axis=0).tolist()
        outline = tuple((x, y) for x, y in polygon.tolist())
        regions.append(OutlinedRegion(part, (left, top, across, down), polygon=outline))
    return regions


def _outlines(document: Document) -> dict[int, list[np.ndarray]]:
    outlines: dict[int, list[np.ndarray]] = {}
    for region in document.given_lines:
        height, width = as_page(document.parts[region.part]).shape
        polygon = (
            region.polygon if isinstance(region, OutlinedRegion) else corners(*region.box or (0, 0, width, height))
        )
        outlines.setdefault(region.part, []).append(np.array(polygon))
    return outlines


def _alone(piece: Piece, page: np.ndarray) -> Framed:
    """The source's own grey levels around the piece's strokes, with the paper's tone divided out."""
    ink = Framed(cv2.dilate(piece.ink, np.ones((3, 3), np.uint8)), piece.block.ink.frame).trimmed(margin=12)
    enlargement = 1 / piece.block.scale
    frame = scaling(enlargement, enlargement) @ ink.frame
    frame[:2, 2] = np.round(frame[:2, 2] / frame[2, 2]) * frame[2, 2]  # a level block is then copied, not blurred
    shape = tuple(max(1, round(side * enlargement)) for side in ink.image.shape)
    darkness = contrast(with_dark_ink(Framed(page).seen_in(frame, shape)), 2 * round(8 * enlargement) + 1)
    return Framed(255 - darkness * (ink.seen_in(frame, shape, labels=True) > 0), frame)
