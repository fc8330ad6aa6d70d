"""A document as a gallery keeps it: small, yet enough to be described again by methods that do not exist yet.

It is a safetensors file. Pen points and black-and-white writing are kept exactly. Any other page is a grey WebP,
reduced as far as its writing allows, and is enlarged to its own size again when it is read.
"""

import io
import json
import zlib
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
from PIL import Image
from safetensors import SafetensorError
from safetensors.numpy import load, save

from scribal.corpora.document import Document, Part, Region
from scribal.formats.image import MAX_PIXELS
from scribal.formats.ink import MAX_POINTS, Ink
from scribal.methods.base import Method
from scribal.recognition.gallery.database import Damaged

Wipe = Callable[..., np.ndarray]  # `wiping.wiped`, given its hands

# Pixels from one stroke to the next. Today's methods work at 17 or less, and this leaves room for finer ones.
KEPT_WRITING_SIZE = 24
_LEAST_SIDE, _LONGEST_SIDE = 1600, 5000  # of the longer side, whatever the writing's size seems to be
_QUALITY = 70
_WEBP_START = b"RIFF"
_POINT = np.dtype([("xy", "<f8", 2), ("seconds", "<f8"), ("starts_stroke", "?")])


def kept(method: Method, document: Document, writing_size: float) -> bytes:
    """What `method` has just described: where it finds the handwriting, the chosen hand alone."""
    if not method.uses_finder(document):
        return packed(document, writing_size)
    from scribal.methods.handwriting import find_handwriting  # pen files do without OpenCV, which is slow to import
    from scribal.recognition.gallery.wiping import wiped

    others = list(find_handwriting(document).hands)
    hand = others.pop(document.hand or 0)
    return packed(replace(document, hand=None), writing_size, partial(wiped, hand=hand, others=others))


def packed(document: Document, writing_size: float, wipe: Wipe | None = None) -> bytes:
    """`writing_size` is as in `Embeddings.sizes`."""
    arrays = {}
    for number, part in enumerate(document.parts):
        content = _packed_ink(part) if isinstance(part, Ink) else _packed_page(part, number, writing_size, wipe)
        arrays[str(number)] = np.frombuffer(content, np.uint8)
    index = {
        "shapes": [None if isinstance(part, Ink) else part.shape for part in document.parts],
        "whole_page": document.whole_page,
        "hand": document.hand,
        "given_lines": [asdict(line) for line in document.given_lines],
    }
    return save(arrays | {"index": np.frombuffer(json.dumps(index, default=float).encode(), np.uint8)})


def unpacked(content: bytes) -> Document:
    try:
        arrays = load(content)
        index = json.loads(arrays["index"].tobytes())
        parts: list[Part] = []
        for number, shape in enumerate(index["shapes"]):
            own = arrays[str(number)].tobytes()
            parts.append(_unpacked_ink(own) if shape is None else _unpacked_page(own, *shape))
        lines = [_unpacked_line(line) for line in index["given_lines"]]
        return Document(parts, whole_page=index["whole_page"], hand=index["hand"], given_lines=lines)
    except (SafetensorError, OSError, ValueError, LookupError, TypeError, zlib.error) as error:
        raise Damaged(f"its handwriting cannot be read: {error}") from error


def unpacked_preview(content: bytes) -> np.ndarray:
    """The page in format 1's small picture."""
    try:
        with Image.open(io.BytesIO(content), formats=("JPEG",)) as image:
            return np.array(image.convert("L"))
    except (OSError, Image.DecompressionBombError) as error:
        raise Damaged(f"a picture cannot be read: {error}") from error


def _unpacked_line(line: dict[str, Any]) -> Region:
    from scribal.methods.handwriting import OutlinedRegion

    part, box = int(line["part"]), tuple(line["box"])
    if "polygon" not in line:
        return Region(part, box)
    return OutlinedRegion(part, box, polygon=tuple((x, y) for x, y in line["polygon"]))


def _packed_ink(ink: Ink) -> bytes:
    points = np.zeros(len(ink.xy), _POINT)
    points["xy"], points["starts_stroke"] = ink.xy, ink.starts_stroke
    points["seconds"] = np.nan if ink.seconds is None else ink.seconds
    by_byte = points.view(np.uint8).reshape(len(points), -1).T  # neighbouring points share their high bytes
    return zlib.compress(by_byte.tobytes())


def _unpacked_ink(content: bytes) -> Ink:
    by_byte = np.frombuffer(zlib.decompressobj().decompress(content, MAX_POINTS * _POINT.itemsize), np.uint8)
    points = np.frombuffer(by_byte.reshape(_POINT.itemsize, -1).T.tobytes(), _POINT)
    seconds = None if np.isnan(points["seconds"]).all() else points["seconds"].copy()
    return Ink(points["xy"].copy(), seconds, points["starts_stroke"].copy())


def _packed_page(page: np.ndarray, part: int, writing_size: float, wipe: Wipe | None) -> bytes:
    from scribal.pages.segmentation.geometry import Framed

    binary = not ((page - 1) < 254).any()  # 0 wraps around to 255
    longest = max(page.shape)
    side = longest * (KEPT_WRITING_SIZE / writing_size if writing_size > 0 else 1)
    scale = 1 if binary else min(1, float(np.clip(side, _LEAST_SIDE, _LONGEST_SIDE)) / longest)
    page = Framed(page).resized(scale).image
    if wipe:
        page = wipe(page, scale, part, binary=binary)
    if binary:
        return zlib.compress(np.packbits(page).tobytes(), level=1)
    content = io.BytesIO()
    Image.fromarray(page).save(content, "WEBP", quality=_QUALITY, method=0)
    return content.getvalue()


def _unpacked_page(content: bytes, height: int, width: int) -> np.ndarray:
    if not 0 < height * width <= MAX_PIXELS:
        raise ValueError("a page is too large")
    if not content.startswith(_WEBP_START):
        bits = np.frombuffer(zlib.decompressobj().decompress(content, height * width), np.uint8)
        return 255 * np.unpackbits(bits)[: height * width].reshape(height, width)
    with Image.open(io.BytesIO(content), formats=("WEBP",)) as image:
        if image.height * image.width > MAX_PIXELS:
            raise ValueError("a page is too large")
        return np.array(image.convert("L").resize((width, height), Image.Resampling.BICUBIC))
