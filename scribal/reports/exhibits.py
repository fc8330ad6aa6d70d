"""A document as a case file shows it: the writing that was used is marked, and what was set aside is paled."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from scribal.corpora.document import Part
from scribal.reports.pictures import jpeg, picture

USED, OTHER_HAND = "#0072b2", "#d55e00"  # Okabe and Ito's, safe for the colour-blind
MOST_PAGES = 4  # of one document
_LONGEST_SIDE = 1100
_PALING, _TINT = 120, 45  # out of 255


@dataclass(frozen=True)
class Outline:
    """Of one line of handwriting."""

    part: int
    polygon: np.ndarray  # (n, 2) in the page's pixels
    is_used: bool  # else it is in another hand


@dataclass(frozen=True)
class Layout:
    outlines: Sequence[Outline] | None = None  # None where all ink counts
    rotations: Sequence[float] = ()  # for each page, the degrees clockwise that put it upright

    def rotation_of(self, part: int) -> float:
        return self.rotations[part] if self.rotations else 0.0


@dataclass(frozen=True)
class Exhibit:
    caption: str
    pictures: Sequence[bytes]  # JPEG files
    hashes: dict[str, str] = field(default_factory=dict)


def pictures_of(parts: Sequence[Part], layout: Layout) -> list[bytes]:
    """Pages may be grey or (height, width, 3)."""
    pages = [part for part in parts[:MOST_PAGES] if isinstance(part, np.ndarray)]
    if not pages:
        return [jpeg(picture(parts))]
    return [jpeg(_marked(page, number, layout)) for number, page in enumerate(pages)]


def _marked(page: np.ndarray, part: int, layout: Layout) -> Image.Image:
    image = Image.fromarray(page)
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), Image.Resampling.BOX, reducing_gap=1.0)
    if layout.outlines is None:
        return image
    scale = image.width / page.shape[1]
    film = Image.new("RGBA", image.size, (255, 255, 255, _PALING))
    draw = ImageDraw.Draw(film)
    for outline in sorted(layout.outlines, key=lambda own: own.is_used):
        if outline.part == part:
            colour = ImageColor.getrgb(USED if outline.is_used else OTHER_HAND)
            draw.polygon((outline.polygon * scale).ravel().tolist(), (*colour, _TINT))
    image = image.convert("RGB")
    image.paste(film, mask=film)
    return image.rotate(-90 * round(layout.rotation_of(part) / 90), expand=True)
