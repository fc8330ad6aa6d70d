"""Scans and photographs, as grey pages."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence
from PIL.TiffImagePlugin import TiffImageFile

from scribal.errors import UnreadableFile

MAX_PIXELS = 170_000_000  # A4 at 1200 dpi has 139 million
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP")
_SUBFILE_TYPE = 254


def read_page(path: Path | str) -> np.ndarray:
    """(height, width) uint8, upright, on white where the file is transparent."""
    with _opened(Path(path)) as image:
        if (pages := _count_pages(image)) > 1:
            raise UnreadableFile(path, f"it holds {pages} pages; save each as a file of its own")
        return _grey(ImageOps.exif_transpose(image))


def _count_pages(image: Image.Image) -> int:
    """A TIFF's thumbnails are not pages, nor is the empty directory that ends CVL's files."""
    if not isinstance(image, TiffImageFile):
        return 1
    pages = 0
    with suppress(TypeError):
        for frame in ImageSequence.Iterator(image):
            pages += not frame.tag_v2.get(_SUBFILE_TYPE, 0) & 1  # type: ignore[attr-defined]
    image.seek(0)
    return pages


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    too_large = UnreadableFile(path, f"over the limit of {MAX_PIXELS // 10**6} megapixels; scale it down")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            yield image
    except Image.DecompressionBombError as error:
        raise too_large from error
    except FileNotFoundError as error:
        raise UnreadableFile(path, f"{error.strerror}; check the path") from error
    except (OSError, ValueError, SyntaxError, TypeError, EOFError) as error:
        raise UnreadableFile(path, f"not a whole {', '.join(_FORMATS)} image ({error}); save it again") from error


def _grey(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        values = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
        return (values * (255 / (values.max() or 1))).round().astype(np.uint8)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.array(image.convert("L"))
