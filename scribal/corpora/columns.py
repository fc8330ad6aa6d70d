"""A manifest's columns: how their cells may be spelt, and which columns are ours and which the user's own."""

import difflib
import re
from collections.abc import Callable
from pathlib import Path

from scribal.errors import UnreadableFile
from scribal.formats.table import Rows

Corners = tuple[int, int, int, int]  # left, top, right, bottom

SPELLINGS = {
    "split": {"train": "train training", "val": "val valid validation", "enroll": "enroll enrol", "test": "test"},
    "gender": {"female": "f female", "male": "m male"},
    "handedness": {"left": "l left left-handed", "right": "r right right-handed"},
    "forged": {"yes": "1 1.0 true yes y", "no": "0 0.0 false no n"},
}
COLUMNS = ("path", "writer", "document", *SPELLINGS)
_NEAR = 0.75  # difflib's ratio, from which a name may be a typing mistake
# Near `writer` or `document`, but about something else: `written`, `writer_age`, `document type`.
_OTHER_MEANING = re.compile(r"written|documented|documentation|(writer|document)[\W_]+(?!(id|name|no|nr|number)\b)\w+")
_NOTHING = ("", "-", "na", "n/a", "nan", "none", "null")
_PAGED_ENDINGS = (".tif", ".tiff", ".pdf", ".dcx")


def standard_label(column: str, text: str) -> str | None:
    """`Female` -> `female`, `R` -> `right`; None if it is no spelling that we know."""
    for label, words in SPELLINGS[column].items():
        if text.lower() in words.split():
            return label
    return None


def parse_box(text: str) -> Corners | None:
    """The corners of `x y width height`, which may have commas and brackets as in JSON. None if it is no box."""
    cells = re.split(r"\s*[,;]\s*|\s+", text.strip("[]() "))
    if len(cells) != 4 or not all(re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", cell) for cell in cells):
        return None
    x, y, width, height = (round(float(cell)) for cell in cells)
    return (x, y, x + width, y + height) if width and height else None


def parse_hand_number(text: str) -> int | None:
    """A whole number from 0, which pandas writes as 2.0 in a column that has gaps."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return int(number) if number.is_integer() and number >= 0 else None


def parse_page(text: str) -> int | None:
    return parse_hand_number(text) or None


def unescaped(cell: str) -> str:
    """Without the apostrophe that `scribal.files.csv_text` puts before what a spreadsheet would run as a formula."""
    return cell[1:] if re.match(r"'[-=+@\t\r]", cell) else cell


def check_header(path: Path, rows: Rows) -> None:
    """Refuse a misspelt column, whose labels would be lost."""
    header = list(rows[0][1]) if rows else []
    unknown = [name for name in header if name not in COLUMNS]
    for column in COLUMNS:
        if column in header:
            continue
        for name in difflib.get_close_matches(column, unknown, cutoff=_NEAR):
            if _stands_for(column, name, [row[name] for _, row in rows if row[name]]):
                raise UnreadableFile(path, f"it has a column '{name}' but none named '{column}'; rename it")


def _stands_for(column: str, name: str, cells: list[str]) -> bool:
    if column not in SPELLINGS:
        return not _OTHER_MEANING.fullmatch(name)
    labels = [cell for cell in cells if standard_label(column, cell)]
    return bool(labels) and 2 * len(labels) >= len(cells)


def picks[Value](
    path: Path, rows: Rows, column: str, parse: Callable[[str], Value | None], form: str
) -> dict[int, Value]:
    """The values of `page`, `box` or `hand_number`, by line.

    Archives have boxes and pages of their own, so a column in which nothing parses is the user's and gives nothing.
    """
    values, wrong = {}, []
    for line, row in rows:
        text = row.get(column, "")
        if text.lower() not in _NOTHING:
            value = parse(text)
            if value is None:
                wrong.append(f"line {line} has {column} '{text}'")
            else:
                values[line] = value
    if values and wrong:
        raise UnreadableFile(path, f"{wrong[0]}; write {form}, or rename the column if it means something else")
    return values


def pages_pick_within_files(folder: Path, rows: Rows) -> bool:
    """False where every file has one page, and so `page` can only be its place in a book."""
    for name in dict.fromkeys(row["path"] for _, row in rows if row.get("page")):
        if name.lower().endswith(_PAGED_ENDINGS):
            from scribal.formats.image import count_pages  # pen files do without Pillow

            try:
                if count_pages(folder / name) > 1:
                    return True
            except UnreadableFile:
                return True
    return False
