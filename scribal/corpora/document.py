"""A piece of handwriting in memory, its one hash, and places in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scribal.files import digest
from scribal.formats import Kind
from scribal.formats.ink import Ink

Part = Ink | np.ndarray  # a pen file, or a grey page: (height, width) uint8 as it was read
Box = tuple[float, float, float, float]  # x, y, width, height


@dataclass(frozen=True)
class Region:
    """A place in one part of a document, in the source's coordinates. With no box or points, it is the whole part."""

    part: int = 0
    box: Box | None = None
    points: tuple[int, int] | None = None  # of a pen file: the first, and one past the last


@dataclass(frozen=True, eq=False)
class Document:
    """Pages or pen files that are judged together, as the work of one writer."""

    parts: Sequence[Part]
    id: str = ""
    writer: str = ""
    sheet: str = ""  # documents of one sheet are never independent samples of their writer

    # How the user overrules a method that finds the handwriting on a page.
    whole_page: bool = False  # all ink counts, as it lies
    hand: int | None = None  # which of the hands found; None: the one that wrote most
    given_lines: Sequence[Region] = ()  # from an ALTO or PAGE file

    @property
    def kind(self) -> Kind:
        return "pen" if isinstance(self.parts[0], Ink) else "page"

    @property
    def part_digests(self) -> list[str]:
        return [part_digest(part) for part in self.parts]

    @property
    def digest(self) -> str:
        digests = self.part_digests
        return digests[0] if len(digests) == 1 else digest(*digests)


def part_digest(part: Part) -> str:
    """The hash of a part's points or pixels, whatever file holds them. Bundles and run folders store these.

    A recording that was moved on the tablet or given a new clock keeps its hash, and so does a page's negative.
    """
    if isinstance(part, Ink):
        xy = part.xy.astype(np.float32)
        return digest((xy - xy[0]).tobytes())
    from scribal.pages.ink import with_dark_ink  # pen files do without OpenCV, which is slow to import

    return digest(part.shape, with_dark_ink(part).tobytes())


def as_page(part: Part) -> np.ndarray:
    """The part, for code that only pages may reach."""
    if isinstance(part, Ink):
        raise TypeError("A page was expected, not a pen recording.")
    return part


def as_ink(part: Part) -> Ink:
    """The part, for code that only pen recordings may reach."""
    if not isinstance(part, Ink):
        raise TypeError("A pen recording was expected, not a page.")
    return part
