"""One reader per file format. Pen files become `Ink`; images become pages, (height, width) uint8 with ink dark."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from scribal.errors import UnreadableFile
from scribal.formats.casia import parse_casia
from scribal.formats.iam_xml import parse_iam_xml
from scribal.formats.ink import Ink
from scribal.formats.inkml import parse_inkml

Kind = Literal["pen", "page"]
MAX_PEN_BYTES = 200_000_000


def _parse_xml(content: bytes) -> Ink:
    return parse_iam_xml(content) if b"<WhiteboardCaptureSession" in content else parse_inkml(content)


PEN_PARSERS: dict[str, Callable[[bytes], Ink]] = {".xml": _parse_xml, ".inkml": parse_inkml, ".dta": parse_casia}
SUFFIXES: dict[Kind, tuple[str, ...]] = {
    "pen": tuple(PEN_PARSERS),
    "page": (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp"),
}


def kind_of(path: Path | str) -> Kind | None:
    return next((kind for kind, suffixes in SUFFIXES.items() if str(path).lower().endswith(suffixes)), None)


def read_ink(path: Path | str) -> Ink:
    path = Path(path)
    if kind_of(path) != "pen":
        raise UnreadableFile(path, f"not a pen file; those end in {', '.join(PEN_PARSERS)}")
    try:
        if path.stat().st_size > MAX_PEN_BYTES:
            raise ValueError(f"larger than the limit of {MAX_PEN_BYTES // 10**6} MB")
        return PEN_PARSERS[path.suffix.lower()](path.read_bytes())
    except OSError as error:
        raise UnreadableFile(path, f"{error.strerror}; check the path") from error
    except ValueError as error:
        raise UnreadableFile(path, f"{error}; export or copy it again") from error
