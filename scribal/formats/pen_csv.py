"""Pen points as CSV: `x` and `y`, and optionally time, pressure, stroke and pen-down columns."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from scribal.formats import tablet
from scribal.formats.ink import Ink
from scribal.formats.pen_columns import NAMES, Column, meaning_of
from scribal.formats.table import open_table

log = logging.getLogger(__name__)


def read_pen_csv(path: Path, y_up: bool) -> Ink:
    columns = _read_columns(path)
    if "x" not in columns or "y" not in columns:
        raise ValueError("it needs columns named x and y, with points below them")
    x, y = columns["x"].numbers(), columns["y"].numbers()
    columns["x"].check_scale_against(columns["y"])
    columns["y"].check_scale_against(columns["x"])
    xy = np.column_stack([x, -y if y_up else y])
    clock = columns["time"].numbers() if "time" in columns else np.zeros(len(xy))
    seconds = tablet.seconds_from(clock) if clock.any() else None
    rounded = seconds is not None and tablet.is_rounded(seconds)

    down = _pen_down(columns)
    lifts = _stated_lifts(columns, xy)
    if lifts is None and down.all():
        lifts = _guessed_lifts(xy, None if rounded or seconds is None else clock, rounded)
        if rounded:
            log.warning(
                f"{path} has rounded times ('{columns['time'].cells[-1]}'), so its strokes are found by their shape, "
                "which misses a few. Export it with every digit of the times, or with a 'stroke' column."
            )
    starts = np.diff(down, prepend=False)
    if lifts is not None:
        starts[1:] |= lifts
    return Ink.from_tablet(xy, None if rounded else seconds, down, starts)


def _read_columns(path: Path) -> dict[str, Column]:
    """The filled columns that we know, by meaning. A plain name goes before one with units or other words."""
    with open_table(path, lambda names: "x" in map(meaning_of, names), "columns x and y") as table:
        meanings = {index: meaning for index, name in enumerate(table.header) if (meaning := meaning_of(name))}
        cells: dict[int, list[str]] = {index: [] for index in meanings}
        lines: list[int] = []
        for line, record in table.records:
            if not lines and not any(map(str.isdigit, "".join(record))):
                continue  # a row of units
            lines.append(line)
            for index, own in cells.items():
                own.append(record[index])
    columns: dict[str, Column] = {}
    for index in sorted(meanings, key=lambda index: table.header[index] not in NAMES[meanings[index]]):
        if any(cells[index]):
            columns.setdefault(meanings[index], Column(table.header[index], cells[index], lines))
    return columns


def _pen_down(columns: dict[str, Column]) -> np.ndarray:
    down = np.ones(len(columns["x"].cells), bool)
    if "pressure" in columns:
        pressure = columns["pressure"]
        readings = ["0" if cell.lower() == "nan" else cell for cell in pressure.cells]  # none is taken in the air
        down &= tablet.touching(replace(pressure, cells=readings).numbers())
    for meaning, in_contact in (("down", True), ("up", False)):
        state = columns[meaning].switches() if meaning in columns else None
        if state is not None and state.any() and not state.all() and not _are_marks(state):
            down &= state == in_contact
    return down


def _stated_lifts(columns: dict[str, Column], xy: np.ndarray) -> np.ndarray | None:
    """For each step between rows, whether the file says that a new stroke begins. None if it does not say."""
    for meaning in ("stroke", "trace", "up", "down"):
        if meaning not in columns:
            continue
        state = columns[meaning].switches()
        if state is not None and _are_marks(state):
            return _marked_lifts(state, xy)
        if meaning in ("stroke", "trace"):
            if state is not None and _are_marks(~state) and np.count_nonzero(~state) > 1:
                return _marked_lifts(~state, xy)
            lifts = _changes(columns[meaning].cells)
            if meaning == "stroke" or lifts.any():
                return lifts
    return None


def _are_marks(state: np.ndarray) -> bool:
    """Whether a switch is on for single rows, which then mark a stroke's first or last point, and not for stretches."""
    count, runs = np.count_nonzero(state), np.count_nonzero(np.diff(state, prepend=False) & state)
    return bool((count > 1 or state[0]) and count < 1.5 * runs and 2 * count < len(state))


def _marked_lifts(marks: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """The pen jumps before a first point and after a last one."""
    lengths = tablet.step_lengths(xy)
    before, after = marks[1:], marks[:-1]
    return before if not before.any() or lengths[before].sum() >= lengths[after].sum() else after


def _changes(ids: list[str]) -> np.ndarray:
    cells = np.array(ids, object)
    filled = cells != ""
    if len(set(cells[filled])) == np.count_nonzero(filled):  # merged cells: only a stroke's first row has its id
        return filled[1:]
    return cells[1:] != cells[:-1]


def _guessed_lifts(xy: np.ndarray, clock: np.ndarray | None, rounded: bool) -> np.ndarray:
    """By the pauses, or else by the jumps."""
    if clock is not None:
        return tablet.long_steps(np.diff(clock))
    real = np.flatnonzero(~tablet.phantoms(xy))
    lifts = np.zeros(len(xy), bool)
    lifts[real[1:]] = tablet.long_steps(tablet.step_lengths(xy[real]))
    if rounded:  # files with no clock at all keep to jumps, by which their vectors in stored galleries were made
        lifts[real[1:]] |= tablet.jolts(xy[real])
    return lifts[1:]
