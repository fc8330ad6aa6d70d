"""CSV as spreadsheets save it: any usual separator or letter case, empty rows, a title above the header."""

import csv
import io
from pathlib import Path

from scribal.errors import UnreadableFile

Rows = list[tuple[int, dict[str, str]]]  # each with its line number, and its cells by lower-case column


def read_table(path: Path, required: str) -> Rows:
    """The rows below the first line that names the `required` column."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        for separator in ",;\t|":
            if (rows := _rows(path, text, separator, required)) is not None:
                return rows
    except UnicodeDecodeError as error:
        raise UnreadableFile(path, "not UTF-8 text; save it as 'CSV UTF-8'") from error
    except (OSError, csv.Error) as error:
        raise UnreadableFile(path, f"cannot be read as CSV ({error}); check the file") from error
    raise UnreadableFile(path, f"no header row names a '{required}' column; add one, and save as 'CSV UTF-8'")


def _rows(path: Path, text: str, separator: str, required: str) -> Rows | None:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    lines = ([cell.strip() for cell in line] for line in reader)
    header = next((names for line in lines if required in (names := [cell.lower() for cell in line])), None)
    if header is None:
        return None
    if repeated := sorted({name for name in header if name and header.count(name) > 1}):
        raise UnreadableFile(path, f"two columns are named '{repeated[0]}'; remove one")
    rows = []
    for cells in lines:
        if any(cells[len(header) :]):
            raise UnreadableFile(
                path, f"line {reader.line_num} has more cells than the header; quote any '{separator}'"
            )
        if any(cells) and [cell.lower() for cell in cells] != header:
            rows.append((reader.line_num, dict(zip(header, cells + [""] * len(header), strict=False))))
    return rows
