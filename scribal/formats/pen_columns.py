"""The columns of a pen CSV: what their names mean, and their cells as numbers."""

import re
from dataclasses import dataclass

import numpy as np

from scribal.formats.table import SEPARATORS

NAMES = {
    "x": ("x",),
    "y": ("y",),
    "time": ("t", "time", "timestamp", "time_ms", "time_s", "ms", "seconds", "time stamp", "milliseconds"),
    "pressure": ("p", "pressure", "force"),
    "stroke": ("stroke", "stroke_id", "stroke id", "strokeid"),
    "trace": ("trace", "path", "segment"),  # a stroke's id under a name that may also mean something else
    "down": ("down", "pendown", "isdown", "touch", "touching", "contact", "tip", "pen", "state", "status"),
    "up": ("up", "penup", "hover", "hovering", "air", "eos"),
}
# Words that do not change what a column is: `X (mm)`, `pos_x`, `stroke_no`, `is_pen_down`.
_UNITS = ("mm", "cm", "in", "px", "pt", "pixels", "s", "sec", "ms", "us", "µs", "ns", "n", "raw")
_FILLERS = ("pos", "position", "coord", "coordinate", "pen", "is", "id", "no", "nr", "number", "index", *_UNITS)
_SWITCH = dict.fromkeys(("1", "1.0", "true", "yes", "down"), True) | dict.fromkeys(
    ("0", "0.0", "false", "no", "up"), False
)
_SPACES = "\u00a0\u202f"  # the no-break spaces that group digits in French and in SI
_PLAINLY_GROUPED = re.compile(r"-?\d{1,3}([,.])\d{3}(?:(?:\1\d{3})+|(?:\1\d{3})*(?!\1)[,.]\d+)")
_FILE_NAME = re.compile(r"\w\.[a-z][a-z0-9]{1,4}\b")


def meaning_of(name: str) -> str | None:
    """The key of `NAMES` that a lower-case column name stands for."""
    words = re.findall(r"[^\W_]+", re.sub(r"[(\[].*", "", name))
    bare = " ".join(word for word in words if word not in _FILLERS)
    for meaning, names in NAMES.items():
        if name in names or bare in names:
            return meaning
    return None


def starts_like_pen_csv(head: bytes) -> bool:
    """Whether a file's first bytes have a header with x and y, and are not a manifest's, whose paths name files."""
    lines = head.decode(errors="replace").lower().splitlines()
    for number, line in enumerate(lines):
        names = [cell.strip('" \ufeff') for cell in re.split(f"[{SEPARATORS}]", line)]
        if {"x", "y"} <= set(map(meaning_of, names)):
            return "path" not in names or not any(map(_FILE_NAME.search, lines[number + 1 :]))
    return False


@dataclass(frozen=True)
class Column:
    name: str
    cells: list[str]
    lines: list[int]  # where each cell is in the file

    def numbers(self) -> np.ndarray:
        """A decimal comma is read as one, unless it may separate thousands."""
        separator = self._thousands_separator()
        if not separator:
            self._check_marks()
        plain = str.maketrans({",": "."} | dict.fromkeys(separator + _SPACES))
        values = np.empty(len(self.cells))
        for index, cell in enumerate(self.cells):
            try:
                values[index] = float(cell.translate(plain))
            except ValueError:
                values[index] = np.nan
        if not np.isfinite(values).all():
            index = int(np.isfinite(values).argmin())
            cell = self.cells[index]
            raise ValueError(f"line {self.lines[index]} has {self.name} '{cell}', which is not a number like 1234.5")
        return values

    def _thousands_separator(self) -> str:
        """The mark that a cell such as `1,234.5` or `1.234.567` leaves no doubt about; empty if there is none."""
        for cell in self.cells:
            if match := _PLAINLY_GROUPED.fullmatch(cell):
                return match[1]
        return ""

    def _check_marks(self) -> None:
        if self._grouped_by(","):
            raise self._ambiguous(",")
        # Decimals that all have three places would not stand beside plain hundreds.
        if self._grouped_by(".") and any(re.fullmatch(r"-?\d{3}", cell) for cell in self.cells):
            raise self._ambiguous(".")

    def check_scale_against(self, other: Column) -> None:
        """Where y runs 464, 462 and x 1.003, 1.022, the points in x separate thousands."""
        if self._grouped_by(".") and not any("." in cell or "," in cell for cell in other.cells):
            raise self._ambiguous(".")

    def switches(self) -> np.ndarray | None:
        """The cells as booleans; None unless all are."""
        meanings = {cell: _SWITCH.get(cell.lower()) for cell in set(self.cells)}
        return None if None in meanings.values() else np.array([meanings[cell] for cell in self.cells], bool)

    def _grouped_by(self, mark: str) -> bool:
        marked = [cell for cell in self.cells if mark in cell]
        pattern = re.compile(rf"-?[1-9]\d{{0,2}}[{mark}]\d{{3}}")
        return bool(marked) and all(pattern.fullmatch(cell) for cell in marked)

    def _ambiguous(self, mark: str) -> ValueError:
        line, cell = next((line, cell) for line, cell in zip(self.lines, self.cells, strict=True) if mark in cell)
        return ValueError(
            f"line {line} has {self.name} '{cell}', which may be thousands or decimals; write numbers like 1234.5"
        )
