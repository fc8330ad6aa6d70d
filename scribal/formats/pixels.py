"""From an image in any of Pillow's modes to upright 8-bit grey or RGB, on white where it is transparent.

Conversions go band by band, so that a large scan is never held twice.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageStat

_BAND_PIXELS = 4_000_000
_LIGHT_INK = 200  # the grey level above which ink would vanish on white
# For each EXIF orientation: whether rows and columns swap, and then the step along each.
_ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def pixels_of(image: Image.Image, colour: bool) -> np.ndarray:
    """(height, width) uint8, or (height, width, 3) in colour."""
    image.load()
    mode = "RGB" if colour else "L"
    convert = _converter(image, mode)
    pixels = np.empty((image.height, image.width, 3) if colour else (image.height, image.width), np.uint8)
    for top, band in _bands(image):
        pixels[top : top + band.height] = np.asarray(convert(band).convert(mode))
    swapped, row_step, column_step = _orientation(image)
    if swapped:
        pixels = pixels.swapaxes(0, 1)
    return np.ascontiguousarray(pixels[::row_step, ::column_step])


def lies_sideways(image: Image.Image) -> bool:
    """Whether a viewer shows the stored rows as columns."""
    return _orientation(image)[0]


def _orientation(image: Image.Image) -> tuple[bool, int, int]:
    return _ORIENTATIONS.get(image.getexif().get(ExifTags.Base.Orientation, 1), (False, 1, 1))


def _bands(image: Image.Image) -> Iterator[tuple[int, Image.Image]]:
    rows = max(1, _BAND_PIXELS // image.width)
    for top in range(0, image.height, rows):
        yield top, image.crop((0, top, image.width, min(top + rows, image.height)))


def _converter(image: Image.Image, mode: str) -> Callable[[Image.Image], Image.Image]:
    """What turns a band into an image that Pillow converts rightly."""
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        brightest = max(_levels(band).max() for _, band in _bands(image))
        return lambda band: Image.fromarray((_levels(band) * (255 / (brightest or 1))).round().astype(np.uint8))
    if image.mode == "LAB":
        return lambda band: band.convert("RGB")
    if image.has_transparency_data:
        light_ink = all(_darkest_visible(band) > _LIGHT_INK for _, band in _bands(image))
        return partial(_on_white, mode=mode, invert=light_ink)
    return lambda band: band


def _levels(band: Image.Image) -> np.ndarray:
    return np.nan_to_num(np.asarray(band, np.float32)).clip(0)


def _darkest_visible(band: Image.Image) -> int:
    grey, opacity = band.convert("RGBA").convert("LA").split()
    return ImageStat.Stat(grey, opacity).extrema[0][0]


def _on_white(band: Image.Image, mode: str, invert: bool) -> Image.Image:
    band = band.convert("RGBA")
    ink = ImageOps.invert(band.convert(mode)) if invert else band.convert(mode)
    return Image.composite(ink, Image.new(mode, band.size, "white"), band.getchannel("A"))
