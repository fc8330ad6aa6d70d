"""Two pictures of a document for comparing hands by eye: a few lines at a readable size, and the page around them."""

import io
import math
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps

from scribal.corpora.document import Part
from scribal.formats.ink import Ink
from scribal.reports.pictures import picture

_CLOSEUP = 900, 420  # pixels: about four lines of half a dozen words
_WRITING_SIZE = 12  # pixels from one stroke to the next, so that all hands are shown alike
_LARGEST_PAGE, _SMALLEST_PAGE = 1400, 400  # the longer side
_FULL_SIZE_UP_TO = 80  # documents in one file; more share the same megabytes


@dataclass(frozen=True)
class Spot:
    """Where a page's handwriting is."""

    x: float
    y: float
    size: float  # of the writing, in the page's pixels; NaN if unknown
    rotation: float = 0  # degrees clockwise that put the page upright


@dataclass(frozen=True)
class Views:
    """Each is a WebP file."""

    lines: bytes
    page: bytes


def views_of(part: Part, spot: Spot | None, documents: int) -> Views:
    """Without a spot, the close-up is of the whole. `documents` is how many the report will show."""
    image = picture([part]) if isinstance(part, Ink) else Image.fromarray(part)
    lines = image.copy() if spot is None else _closeup(image, spot)
    lines.thumbnail(_CLOSEUP)
    side = int(np.clip(_LARGEST_PAGE * math.sqrt(_FULL_SIZE_UP_TO / documents), _SMALLEST_PAGE, _LARGEST_PAGE))
    page = ImageOps.contain(image, (side, side), Image.Resampling.BOX) if max(image.size) > side else image
    return Views(_webp(ImageOps.autocontrast(lines, cutoff=0.2)), _webp(_upright(page, spot)))


def _closeup(page: Image.Image, spot: Spot) -> Image.Image:
    zoom = _WRITING_SIZE / spot.size if spot.size > 0 else _CLOSEUP[0] / page.width
    across, down = _CLOSEUP[::-1] if _quarter_turns(spot) % 2 else _CLOSEUP
    width, height = min(across / zoom, page.width), min(down / zoom, page.height)
    left = float(np.clip(spot.x - width / 2, 0, page.width - width))
    top = float(np.clip(spot.y - height / 2, 0, page.height - height))
    size = math.ceil(width * zoom), math.ceil(height * zoom)
    box = left, top, min(left + width, page.width), min(top + height, page.height)
    return _upright(page.resize(size, Image.Resampling.BICUBIC, box, reducing_gap=2), spot)


def _quarter_turns(spot: Spot) -> int:
    return round(spot.rotation / 90)


def _upright(image: Image.Image, spot: Spot | None) -> Image.Image:
    return image.rotate(-90 * _quarter_turns(spot), expand=True) if spot else image


def _webp(image: Image.Image) -> bytes:
    content = io.BytesIO()
    image.save(content, "WEBP", quality=45, method=1)
    return content.getvalue()
