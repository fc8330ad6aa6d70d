"""Pen points as CSV: `x` and `y`, and optionally time, pressure and stroke columns."""

import re

import numpy as np

from scribal.formats.ink import Ink, seconds_from
from scribal.formats.table import Rows

_NAMES = {
    "x": ("x",),
    "y": ("y",),
    "time": ("t", "time", "timestamp", "time_ms", "time_s", "ms", "seconds"),
    "pressure": ("p", "pressure", "force"),
    "stroke": ("stroke", "stroke_id", "stroke id", "strokeid"),
}
_LIFT = 6  # times the usual step: with nothing else to go by, a longer pause or jump is a lift of the pen


def starts_like_pen_csv(head: bytes) -> bool:
    has_x = re.search(rb"(?:^|[,;\t|])\W*x\W*?(?:[,;\t|]|$)", head, re.IGNORECASE | re.MULTILINE)
    return bool(has_x) and not re.search(rb"\bpath\b", head, re.IGNORECASE)


def ink_from_rows(rows: Rows, y_up: bool) -> Ink:
    header = rows[0][1] if rows else {}
    filled = [name for name in header if any(row[name] for _, row in rows)]
    column = {meaning: next((name for name in filled if name in names), "") for meaning, names in _NAMES.items()}
    if not (column["x"] and column["y"]):
        raise ValueError("it needs columns named x and y, with points below them")
    x, y, time, pressure = (_numbers(rows, column[meaning]) for meaning in ("x", "y", "time", "pressure"))
    # A device that senses no pressure writes zeros throughout.
    down = pressure > 0 if pressure.any() else np.ones(len(x), bool)
    starts = np.diff(down, prepend=False)
    if column["stroke"]:
        strokes = np.array([row[column["stroke"]] for _, row in rows])
        starts[1:] |= strokes[1:] != strokes[:-1]
    elif down.all():
        steps = np.diff(time) if time.any() else np.hypot(np.diff(x), np.diff(y))
        starts[1:] |= steps > _LIFT * np.median(steps[steps > 0]) if (steps > 0).any() else False
    xy = np.column_stack([x, -y if y_up else y])
    return Ink(xy[down], seconds_from(time)[down] if time.any() else None, starts[down])


def _numbers(rows: Rows, column: str) -> np.ndarray:
    """Zeros if there is no such column. A decimal comma is read as one, unless it may separate thousands."""
    if not column:
        return np.zeros(len(rows))
    cells = [row[column] for _, row in rows]
    commas = [cell for cell in cells if "," in cell]
    if commas and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for cell in commas):
        raise ValueError(f"'{commas[0]}' in column {column} may be thousands or decimals; write numbers like 1234.5")
    values = np.empty(len(cells))
    for index, cell in enumerate(cells):
        try:
            values[index] = float(cell.replace(",", "."))
        except ValueError:
            raise ValueError(
                f"line {rows[index][0]} has {column} '{cell}', which is not a number like 1234.5"
            ) from None
    return values
