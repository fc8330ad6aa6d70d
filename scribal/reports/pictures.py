"""Small pictures of a document."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from scribal.corpora.document import Part
from scribal.formats.ink import Ink

WIDTH, _TALLEST_PART, _MOST_PARTS = 720, 1000, 12


def picture(parts: Sequence[Part]) -> Image.Image:
    """The first parts, one below the other."""
    images = [_drawn(part) for part in parts[:_MOST_PARTS]]
    whole, top = Image.new("L", (WIDTH, sum(image.height for image in images)), 255), 0
    for image in images:
        whole.paste(image, (0, top))
        top += image.height
    return whole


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
