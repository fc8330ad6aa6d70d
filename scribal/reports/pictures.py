"""Small pictures of a document, and the regions that they divide into."""

import io
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from PIL import Image, ImageDraw

from scribal.corpora.document import Part
from scribal.formats.ink import Ink

WIDTH, _TALLEST_PART, _MOST_PARTS = 720, 1000, 12
_REGIONS = 12  # about this many in a document
Box = tuple[int, int, int, int]


def picture(parts: Sequence[Part]) -> Image.Image:
    """The first parts, one below the other."""
    images = [_drawn(part) for part in parts[:_MOST_PARTS]]
    whole, top = Image.new("L", (WIDTH, sum(image.height for image in images)), 255), 0
    for image in images:
        whole.paste(image, (0, top))
        top += image.height
    return whole


def regions(parts: Sequence[Part]) -> Iterator[tuple[Box, Part]]:
    """Pieces of the writing, each with its place in `picture`."""
    top, shown = 0, parts[:_MOST_PARTS]
    for part in shown:
        width, height = _drawn(part).size
        count = max(2, _REGIONS / len(shown))
        rows = max(1, round((count * height / width) ** 0.5))
        columns = max(1, round(count / rows))
        for row, column in product(range(rows), range(columns)):
            low, high = np.array([column / columns, row / rows]), np.array([(column + 1) / columns, (row + 1) / rows])
            if (piece := _piece(part, low, high)) is not None:
                (left, upper), (right, lower) = (
                    np.rint(corner * (width, height)).astype(int) for corner in (low, high)
                )
                yield (left, top + upper, right, top + lower), piece
        top += height


def shaded(image: Image.Image, strengths: Sequence[tuple[Box, float]]) -> Image.Image:
    """Tints each box by its strength, from 0 to 1."""
    tinted = image.convert("RGB")
    draw = ImageDraw.Draw(tinted, "RGBA")
    for (left, top, right, bottom), strength in strengths:
        draw.rectangle((left, top, max(left, right - 1), max(top, bottom - 1)), (255, 140, 0, round(120 * strength)))
    return tinted


def jpeg(image: Image.Image) -> bytes:
    content = io.BytesIO()
    image.save(content, "JPEG", quality=60)
    return content.getvalue()


def _drawn(part: Part) -> Image.Image:
    if not isinstance(part, Ink):
        page = Image.fromarray(part)
        page.thumbnail((WIDTH, _TALLEST_PART), Image.Resampling.BOX, reducing_gap=1.0)
        return page
    extent = np.ptp(part.xy, axis=0).clip(1e-9)
    points = (part.xy - part.xy.min(0)) * min((2 * np.array([WIDTH, _TALLEST_PART]) - 16) / extent) + 8
    large = Image.new("L", tuple(points.max(0).astype(int) + 8), 255)  # drawn at twice the size, for smooth lines
    draw = ImageDraw.Draw(large)
    for stroke in np.split(points, np.flatnonzero(part.starts_stroke)[1:]):
        draw.line(stroke.ravel().tolist(), 0, width=3)
    return large.reduce(2)


def _piece(part: Part, low: np.ndarray, high: np.ndarray) -> Part | None:
    """The part between two corners, given as (x, y) shares of its extent."""
    if not isinstance(part, Ink):
        (left, top), (right, bottom) = ((corner * part.shape[::-1]).astype(int) for corner in (low, high))
        return part[top:bottom, left:right] if bottom > top and right > left else None
    place = (part.xy - part.xy.min(0)) / np.ptp(part.xy, axis=0).clip(1e-9)
    inside = ((place >= low) & (place <= high)).all(1)
    starts = part.starts_stroke | np.diff(inside, prepend=False)
    seconds = None if part.seconds is None else part.seconds[inside]
    return Ink(part.xy[inside], seconds, starts[inside]) if inside.any() else None
