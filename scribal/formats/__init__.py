"""One reader per file format. Pen files become `Ink`; images become pages, (height, width) uint8 with ink dark."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from scribal.errors import UnreadableFile
from scribal.formats.casia import parse_casia
from scribal.formats.iam_xml import parse_iam_xml
from scribal.formats.ink import MAX_POINTS, Ink
from scribal.formats.inkml import parse_inkml
from scribal.formats.pen_columns import starts_like_pen_csv
from scribal.formats.pen_csv import read_pen_csv
from scribal.formats.svc import parse_svc, parse_svc2004
from scribal.formats.table import WORKBOOKS

Kind = Literal["pen", "page"]
MAX_PEN_BYTES = 100_000_000
MAX_PEN_ROWS = 2 * MAX_POINTS  # as many again may be in the air


def _parse_xml(content: bytes) -> Ink:
    return parse_iam_xml(content) if b"<WhiteboardCaptureSession" in content else parse_inkml(content)


PEN_PARSERS: dict[str, Callable[[bytes], Ink]] = {
    ".xml": _parse_xml,
    ".inkml": parse_inkml,
    ".dta": parse_casia,
    ".svc": parse_svc,
    ".txt": parse_svc2004,
}
# The endings that messages name. `kind_of` knows the rarer image formats too.
SUFFIXES: dict[Kind, tuple[str, ...]] = {
    "pen": (*PEN_PARSERS, ".csv"),
    "page": (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".heic", ".heif", ".pdf"),
}
# Images that only repeat a page: backups, unfinished downloads, and camera files of which Pillow sees just a preview.
_COPIES = ("~", ".bak", ".old", ".orig", ".tmp", ".part", ".thm", ".dng", ".nef", ".cr2", ".arw", ".pef", ".iiq")
_HEAD_BYTES = 4096
_SVC2004_HEAD = re.compile(rb"\A\W*\d+\s*\n(?:[ \t]*-?[\d.]+\b){4}")
_XML_HEAD = re.compile(rb"<(?:\w+:)?ink\b|<WhiteboardCaptureSession|\A(?![\s\S]*<\w+[\s>])")
# Notes, manifests and metadata have these endings too, so a file's first lines decide.
_PEN_HEADS: dict[str, Callable[[bytes], object]] = {
    ".txt": _SVC2004_HEAD.search,
    ".csv": starts_like_pen_csv,
    ".xml": _XML_HEAD.search,
}


def kind_of(path: Path | str) -> Kind | None:
    """By the name alone."""
    name = str(path).lower()
    for kind, suffixes in SUFFIXES.items():
        if name.endswith(suffixes):
            return kind
    from scribal.formats.image_types import format_by_ending  # pen files and `--help` do without Pillow

    return "page" if Path(name).suffix in format_by_ending() else None


def kind_of_sample(path: Path) -> Kind | None:
    """By the name and, where that leaves doubt, by the content. None for a stray file.

    An image with a wrong or missing ending is a page. A file that has a sample's ending but cannot be opened counts
    as a sample, so that its reader names it.
    """
    if is_pen_head := _PEN_HEADS.get(path.suffix.lower()):
        try:
            with path.open("rb") as file:
                head = file.read(_HEAD_BYTES)
        except OSError:
            return "pen"
        if b"\0" in head and _holds_page(path):
            return "page"
        return "pen" if is_pen_head(head) else None
    return kind_of(path) or ("page" if _holds_page(path) else None)


def _holds_page(path: Path) -> bool:
    from scribal.formats.image_types import holds_image

    return not path.name.lower().endswith(_COPIES) and holds_image(path)


def is_manifest(path: Path) -> bool:
    """Whether a file was meant as one. A workbook was, and its reader says how to save it."""
    return path.suffix.lower() in (".csv", ".tsv", ".txt", *WORKBOOKS) and path.is_file() and not kind_of_sample(path)


def read_ink(path: Path | str, y_up: bool = False) -> Ink:
    """`y_up` is for CSV, the one format that does not say which way y runs."""
    path = Path(path)
    if kind_of(path) != "pen":
        raise UnreadableFile(path, f"not a pen file; those end in {', '.join(SUFFIXES['pen'])}")
    try:
        if path.stat().st_size > MAX_PEN_BYTES:
            raise UnreadableFile(path, f"over the limit of {MAX_PEN_BYTES // 10**6} MB; split the recording")
        content, ending = path.read_bytes(), "." + path.name.lower().rpartition(".")[2]
        # Counted before parsing, which takes many times the file's size.
        row_marks = (b",", b"<") if ending in (".xml", ".inkml") else (b"\n", b"\r")
        if len(content) > MAX_PEN_ROWS and max(map(content.count, row_marks)) > MAX_PEN_ROWS:
            raise UnreadableFile(path, f"over the limit of {MAX_POINTS:,} points; split the recording")
        return read_pen_csv(path, y_up) if ending == ".csv" else PEN_PARSERS[ending](content)
    except OSError as error:
        raise UnreadableFile(path, f"{error.strerror}; check the path") from error
    except ValueError as error:
        raise UnreadableFile(path, f"{error}; correct it or export it again") from error
