"""Scans, photographs and PDFs, as pages: (height, width) uint8, upright, with square pixels, on white."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError
from PIL.TiffImagePlugin import X_RESOLUTION, Y_RESOLUTION, TiffImageFile

from scribal.errors import UnreadableFile
from scribal.formats import tiff
from scribal.formats.image_types import OPENING_ERRORS, is_pdf, open_image
from scribal.formats.pixels import lies_sideways, pixels_of

MAX_PIXELS = 170_000_000  # A4 at 1200 dpi has 139 million
MAX_PAGES = 2000
PDF_DPI = 300
_PDF_LONGEST_SIDE = 5000  # scanners often write one point a pixel, which makes a page metres long
# How much finer one axis is than the other. A fine fax (204 x 196 dpi) is near enough square, a standard one has 2.08,
# and beyond a scanner's 1200 x 300 the stated resolution is a mistake.
_LEAST_STRETCH, _MOST_STRETCH = 1.1, 4.2
_LARGE_PIXELS = 40_000_000
_LARGE_LOCK = threading.Lock()  # Pillow takes four bytes a pixel, so large pages are decoded one at a time
_PDF_LOCK = threading.Lock()  # PDFium is not thread-safe

# We keep a pixel limit of our own, and name broken files ourselves.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")


@dataclass(frozen=True)
class _Pages:
    count: int
    image: Callable[[int, bool], Image.Image]  # of a page counted from 0, and whether colour is wanted


def count_pages(path: Path | str) -> int:
    with _opened(Path(path)) as pages:
        return pages.count


def read_page(path: Path | str, number: int | None = None, colour: bool = False) -> np.ndarray:
    """Page `number`, counted from 1. Without a number, the file must hold just one.

    With `colour`, the same pixels as (height, width, 3) RGB.
    """
    with _opened(Path(path)) as pages:
        image = pages.image(_index(path, pages.count, number), colour)
        across, down = _stretch(image)
        size = image.width * image.height * across * down
        if size > MAX_PIXELS:
            raise Image.DecompressionBombError
        with _LARGE_LOCK if size > _LARGE_PIXELS else nullcontext(), closing(image):
            page = pixels_of(image, colour)
    if across == down:
        return page
    square = round(page.shape[1] * across), round(page.shape[0] * down)
    return np.array(Image.fromarray(page).resize(square, Image.Resampling.BILINEAR))


def viewer_scale(path: Path | str, number: int | None = None) -> tuple[float, float]:
    """The factors that turn x and y in `read_page`'s array into the pixels of the page as a viewer shows the file.

    They are 1 unless the file's pixels are not square, as in a fax. A PDF's pixels are those that `read_page` gives.
    """
    with _opened(Path(path)) as pages:
        index = _index(path, pages.count, number)
        across, down = (1.0, 1.0) if is_pdf(Path(path)) else _stretch(pages.image(index, False))
    return 1 / across, 1 / down


def _index(path: Path | str, count: int, number: int | None) -> int:
    if number is None and count > 1:
        raise UnreadableFile(path, f"it holds {count} pages; pick one in a manifest's 'page' column, or split the file")
    if number is not None and not 1 <= number <= count:
        raise UnreadableFile(path, f"it has no page {number}; its pages run from 1 to {count}")
    return (number or 1) - 1


def _stretch(image: Image.Image) -> tuple[float, float]:
    """By how much to enlarge the upright page across and down to make its pixels square."""
    if isinstance(image, TiffImageFile):  # `info` has no dpi where the file names no unit
        resolution = image.tag_v2.get(X_RESOLUTION, 0), image.tag_v2.get(Y_RESOLUTION, 0)
    else:
        resolution = image.info.get("dpi") or (0, 0)
    if not all(isinstance(value, Real) and float(value) > 0 for value in resolution):
        return 1.0, 1.0
    x, y = map(float, resolution)
    if not _LEAST_STRETCH <= max(x, y) / min(x, y) <= _MOST_STRETCH:
        return 1.0, 1.0
    if lies_sideways(image):
        x, y = y, x
    return max(x, y) / x, max(x, y) / y


@contextmanager
def _opened(path: Path) -> Iterator[_Pages]:
    try:
        with _pdf_pages(path) if is_pdf(path) else _image_pages(path) as pages:
            if pages.count > MAX_PAGES:
                raise UnreadableFile(path, f"over the limit of {MAX_PAGES} pages; split it")
            yield pages
    except Image.DecompressionBombError as error:
        raise UnreadableFile(path, f"over the limit of {MAX_PIXELS // 10**6} megapixels; scale it down") from error
    except MemoryError as error:
        raise UnreadableFile(path, "there is not enough memory to decode it; scale it down") from error
    except FileNotFoundError as error:
        raise UnreadableFile(path, "there is no such file; check the path") from error
    except (PermissionError, IsADirectoryError) as error:
        raise UnreadableFile(path, f"{error.strerror}; check the path and its permissions") from error
    except UnidentifiedImageError as error:
        raise UnreadableFile(path, "not a whole image or PDF of a known kind; save it again as PNG or TIFF") from error
    except OPENING_ERRORS as error:
        raise UnreadableFile(path, f"not a whole image or PDF ({error}); scan or save it again") from error


@contextmanager
def _image_pages(path: Path) -> Iterator[_Pages]:
    """TIFF and DCX have pages. Other formats' further frames are previews, layers or animation."""
    with open_image(path) as first, ExitStack() as stack:
        if isinstance(first, TiffImageFile):
            offsets = tiff.page_offsets(path, 2 * MAX_PAGES + 1)
            yield _Pages(len(offsets), lambda number, _: stack.enter_context(tiff.open_page(path, offsets[number])))
            return

        def frame(number: int, _colour: bool) -> Image.Image:
            if number:
                first.seek(number)
            return first

        yield _Pages(getattr(first, "n_frames", 1) if first.format == "DCX" else 1, frame)


@contextmanager
def _pdf_pages(path: Path) -> Iterator[_Pages]:
    from pypdfium2 import PdfDocument

    with _PDF_LOCK, closing(PdfDocument(path)) as document:

        def render(number: int, colour: bool) -> Image.Image:
            page = document[number]
            scale = min(PDF_DPI / 72, _PDF_LONGEST_SIDE / max(page.get_size()))
            return page.render(scale, grayscale=not colour).to_pil()

        yield _Pages(len(document), render)
