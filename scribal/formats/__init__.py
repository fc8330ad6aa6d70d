"""One reader per file format. Pen files become `Ink`; images become pages, (height, width) uint8 with ink dark."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import numpy as np

from scribal.errors import UnreadableFile
from scribal.formats.casia import parse_casia
from scribal.formats.iam_xml import parse_iam_xml
from scribal.formats.ink import Ink
from scribal.formats.inkml import parse_inkml
from scribal.formats.pen_csv import ink_from_rows
from scribal.formats.svc import parse_svc, parse_svc2004
from scribal.formats.table import read_table

Kind = Literal["pen", "page"]
Documents = Sequence[Sequence[np.ndarray]]  # each a sequence of files, as a model's `read` gives them
MAX_PEN_BYTES = 100_000_000


def _parse_xml(content: bytes) -> Ink:
    return parse_iam_xml(content) if b"<WhiteboardCaptureSession" in content else parse_inkml(content)


PEN_PARSERS: dict[str, Callable[[bytes], Ink]] = {
    ".xml": _parse_xml, ".inkml": parse_inkml, ".dta": parse_casia, ".svc": parse_svc, ".txt": parse_svc2004,
}  # fmt: skip
SUFFIXES: dict[Kind, tuple[str, ...]] = {
    "pen": (*PEN_PARSERS, ".csv"),
    "page": (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".heic", ".heif", ".pdf"),
}
# Notes, manifests and metadata have these endings too, so a file's first lines decide.
_PEN_HEADS = {
    ".txt": re.compile(rb"\A\W*\d+\s*\n(?:[ \t]*-?[\d.]+\b){4}"),
    ".csv": re.compile(rb"(?:^|[,;\t|])\W*x\W*?(?:[,;\t|]|$)", re.IGNORECASE | re.MULTILINE),
    ".xml": re.compile(rb"<(?:\w+:)?ink\b|<WhiteboardCaptureSession|\A(?![\s\S]*<\w+[\s>])"),
}


def kind_of(path: Path | str) -> Kind | None:
    """By the name alone."""
    return next((kind for kind, suffixes in SUFFIXES.items() if str(path).lower().endswith(suffixes)), None)


def kind_of_sample(path: Path) -> Kind | None:
    """None for a stray file. One that cannot be opened counts as a sample, so that its reader names it."""
    if pattern := _PEN_HEADS.get(path.suffix.lower()):
        try:
            with path.open("rb") as file:
                head = file.read(2048)
        except OSError:
            return "pen"
        is_manifest = path.suffix.lower() == ".csv" and re.search(rb"\bpath\b", head, re.IGNORECASE)
        return "pen" if pattern.search(head) and not is_manifest else None
    return kind_of(path)


def is_manifest(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv", ".txt") and path.is_file() and not kind_of_sample(path)


def read_ink(path: Path | str, y_up: bool = False) -> Ink:
    """`y_up` is for CSV, the one format that does not say which way y runs."""
    path = Path(path)
    if kind_of(path) != "pen":
        raise UnreadableFile(path, f"not a pen file; those end in {', '.join(SUFFIXES['pen'])}")
    try:
        if path.stat().st_size > MAX_PEN_BYTES:
            raise UnreadableFile(path, f"over the limit of {MAX_PEN_BYTES // 10**6} MB; split the recording")
        if path.suffix.lower() == ".csv":
            return ink_from_rows(read_table(path, required="x"), y_up)
        return PEN_PARSERS[path.suffix.lower()](path.read_bytes())
    except OSError as error:
        raise UnreadableFile(path, f"{error.strerror}; check the path") from error
    except ValueError as error:
        raise UnreadableFile(path, f"{error}; correct it or export it again") from error
