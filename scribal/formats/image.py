"""Scans, photographs and PDFs, as grey pages: (height, width) uint8, upright, on white where transparent."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence, ImageStat
from PIL.TiffImagePlugin import TiffImageFile

from scribal.errors import UnreadableFile

MAX_PIXELS = 170_000_000  # A4 at 1200 dpi has 139 million
MAX_PAGES = 2000
PDF_DPI, _PDF_LONGEST_SIDE = 300, 5000  # scanners often write one point a pixel, which makes a page metres long
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP")
_SUBFILE_TYPE = 254
_PDF_LOCK = threading.Lock()  # PDFium is not thread-safe

# We keep a pixel limit of our own, and name broken files ourselves.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")


def count_pages(path: Path | str) -> int:
    with _opened(Path(path)) as pages:
        return len(pages)


def read_page(path: Path | str, number: int | None = None) -> np.ndarray:
    """Page `number`, counted from 1. Without a number, the file must hold just one."""
    with _opened(Path(path)) as pages:
        if number is None and len(pages) > 1:
            raise UnreadableFile(path, f"it holds {len(pages)} pages; save each as a file of its own")
        return _grey(pages[(number or 1) - 1]())


@contextmanager
def _opened(path: Path) -> Iterator[list[Callable[[], Image.Image]]]:
    """A function for each page, which decodes it."""
    try:
        with ExitStack() as stack:
            pages = _pdf_pages(path, stack) if path.suffix.lower() == ".pdf" else _image_pages(path, stack)
            if len(pages) > MAX_PAGES:
                raise UnreadableFile(path, f"over the limit of {MAX_PAGES} pages; split it")
            yield pages
    except Image.DecompressionBombError as error:
        raise UnreadableFile(path, f"over the limit of {MAX_PIXELS // 10**6} megapixels; scale it down") from error
    except FileNotFoundError as error:
        raise UnreadableFile(path, "there is no such file; check the path") from error
    except (OSError, ValueError, SyntaxError, TypeError, EOFError, RuntimeError, LookupError) as error:
        raise UnreadableFile(path, f"not a whole image or PDF ({error}); scan or save it again") from error


def _image_pages(path: Path, stack: ExitStack) -> list[Callable[[], Image.Image]]:
    formats: tuple[str, ...] = _FORMATS
    if path.suffix.lower() in (".heic", ".heif"):
        from pi_heif import register_heif_opener

        register_heif_opener()
        formats += ("HEIF",)
    image = stack.enter_context(Image.open(path, formats=formats))
    frames = [image.tell()]
    if isinstance(image, TiffImageFile):
        frames = []
        with suppress(TypeError):  # CVL's files end in an empty directory
            for index, _ in enumerate(islice(ImageSequence.Iterator(image), 2 * MAX_PAGES + 1)):
                frames += [] if index and image.tag_v2.get(_SUBFILE_TYPE, 0) & 1 else [index]  # not thumbnails

    def decode(frame: int) -> Image.Image:
        image.seek(frame)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        return ImageOps.exif_transpose(image)

    return [partial(decode, frame) for frame in frames]


def _pdf_pages(path: Path, stack: ExitStack) -> list[Callable[[], Image.Image]]:
    from pypdfium2 import PdfDocument

    stack.enter_context(_PDF_LOCK)
    document = PdfDocument(path)
    stack.callback(document.close)

    def render(index: int) -> Image.Image:
        page = document[index]
        return page.render(min(PDF_DPI / 72, _PDF_LONGEST_SIDE / max(page.get_size())), grayscale=True).to_pil()

    return [partial(render, index) for index in range(min(len(document), MAX_PAGES + 1))]


def _grey(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        values = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
        return (values * (255 / (values.max() or 1))).round().astype(np.uint8)
    if image.has_transparency_data:
        grey, opacity = image.convert("RGBA").convert("LA").split()
        # Light ink on a transparent ground would vanish on white.
        light_ink = ImageStat.Stat(grey, opacity).extrema[0][0] > 200
        image = Image.composite(ImageOps.invert(grey) if light_ink else grey, Image.new("L", image.size, 255), opacity)
    return np.array(image.convert("L"))
