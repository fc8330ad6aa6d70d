"""Which image formats are read, by a file's ending or by its first bytes. Pillow is asked which there are."""

from functools import cache
from pathlib import Path

from PIL import Image, ImageFile

# EPS runs Ghostscript, and so may whatever an IPTC file wraps. The others are films.
_NOT_READ = ("EPS", "IPTC", "MPEG", "FLI")
_ALSO = {".pdf": "PDF", ".heic": "HEIF", ".heif": "HEIF", ".hif": "HEIF", ".mpo": "JPEG"}
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
OPENING_ERRORS = (OSError, ValueError, SyntaxError, TypeError, EOFError, RuntimeError, LookupError, ArithmeticError)


@cache
def _decoded_by_pillow() -> dict[str, bool]:
    """Each still format that Pillow decodes itself, and whether its files begin with a signature."""
    Image.init()
    formats = {}
    for name, (opener, signature_test) in Image.OPEN.items():
        is_stub = isinstance(opener, type) and issubclass(opener, ImageFile.StubImageFile)
        if not is_stub and name not in _NOT_READ:
            formats[name] = signature_test is not None
    return formats


@cache
def format_by_ending() -> dict[str, str]:
    """`.jfif` -> `JPEG`, for every ending that is read as a page."""
    decoded = _decoded_by_pillow()
    return {ending: name for ending, name in Image.registered_extensions().items() if name in decoded} | _ALSO


def is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(1024)
    # PDF readers allow some bytes before the signature.
    return head.startswith(b"%PDF-") or (path.suffix.lower() == ".pdf" and b"%PDF-" in head)


def open_image(path: Path) -> ImageFile.ImageFile:
    """The image, not yet decoded. Its content decides the format; only formats with no signature need their ending."""
    named = format_by_ending().get(path.suffix.lower())
    formats = [name for name, has_signature in _decoded_by_pillow().items() if has_signature or name == named]
    with path.open("rb") as file:
        brand = file.read(12)[8:]
    if named == "HEIF" or brand in _HEIF_BRANDS:
        from pi_heif import register_heif_opener

        register_heif_opener()
        formats.append("HEIF")
    return Image.open(path, formats=sorted(formats, key=lambda name: name != named))


def holds_image(path: Path) -> bool:
    """Whether a file is an image or a PDF, whatever it is called."""
    try:
        if not is_pdf(path):
            open_image(path).close()
    except Image.DecompressionBombError:
        return True
    except OPENING_ERRORS:
        return False
    return True
