"""An output replaces only an earlier output, which is known by its content. Checked before any work is done."""

import csv
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from PIL import ExifTags, Image

from scribal.errors import ScribalError
from scribal.recognition.sources import Source

SOFTWARE = "Scribal"  # in the EXIF of an image that we write
_HEAD_BYTES = 4096
_REPORT_SIGN = b"""<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:;"""
_TABLE_SIGNS = {"candidate_1", "decision", "log10_lr", "cluster", "match", "v0"}  # each of our tables has one


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return _REPORT_SIGN in file.read(_HEAD_BYTES)


def _is_table(path: Path) -> bool:
    """A table of hands to which the user has added writers is their work, and so is one saved by a spreadsheet."""
    with path.open("rb") as file:
        first_line = file.readline(_HEAD_BYTES).decode(errors="replace")
    header = next(csv.reader([first_line.rstrip("\n").replace("\r", "?")]))
    if header[:1] not in (["path"], ["a"]) or first_line.endswith("\r\n") or {"cluster", "writer"} <= set(header):
        return False
    return bool(_TABLE_SIGNS.intersection(header)) or header == ["path", "writer", "error"]


def _is_vectors(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return _is_table(path)
    with zipfile.ZipFile(path) as archive:
        return set(archive.namelist()) == {"vectors.npy", "paths.npy", "documents.npy", "pages.npy"}


def _is_cleaned_image(path: Path) -> bool:
    from scribal.formats.image_types import OPENING_ERRORS, open_image

    try:
        with open_image(path) as image:
            return image.getexif().get(ExifTags.Base.Software) == SOFTWARE
    except (*OPENING_ERRORS, Image.DecompressionBombError):
        return False


@dataclass(frozen=True)
class Output:
    name: str
    endings: tuple[str, ...]
    is_earlier: Callable[[Path], bool]

    def checked(self, target: Source, inputs: Iterable[Source | None] = ()) -> Path:
        """The path to write to. Raises `ScribalError` if writing there would cost the user a file."""
        path = Path(target).expanduser()
        if path.suffix.lower() not in self.endings:
            raise ScribalError(f"The output {target} must end in {' or '.join(self.endings)}.")
        try:
            if not path.exists():
                return path
            given = [Path(source).expanduser() for source in inputs if source is not None]
            if any(source.exists() and path.samefile(source) for source in given):
                raise ScribalError(
                    f"{target} is one of the inputs, and would be lost. Choose another name for the output."
                )
            if path.is_file() and (path.stat().st_size == 0 or self.is_earlier(path)):
                return path
        except OSError as error:
            raise ScribalError(f"Cannot write {target}: {error.strerror}. Choose another name.") from error
        raise ScribalError(
            f"{target} exists and is not {self.name} as Scribal wrote it, so it would be lost. "
            "Choose another name for the output, or delete the file."
        )


REPORT = Output("a report", (".html", ".htm"), _is_report)
TABLE = Output("a table", (".csv",), _is_table)
VECTORS = Output("a file of vectors", (".npz", ".csv"), _is_vectors)
IMAGE = Output("a cleaned image", (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp", ".webp"), _is_cleaned_image)
