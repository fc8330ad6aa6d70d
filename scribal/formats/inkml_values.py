"""The text of an InkML trace: values that may be hexadecimal, boolean, repeated, or coded as differences."""

import re
from contextlib import suppress

import numpy as np

from scribal.formats.inkml_context import Channel

CHANNELS = ("X", "Y", "T", "F", "S")  # position, time, force, and the switch in the pen's tip
_VALUE = re.compile(r"""([!'"]?)\s*(-?#[0-9A-Fa-f]+|[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[TF*?])""")
_PLAIN = re.compile(r"[-0-9.,\s]+")
_DIFFERENCE_ORDER = {"!": 0, "'": 1, '"': 2}
_BOOLEANS = {"T": 1.0, "F": 0.0, "true": 1.0, "false": 0.0}


def values_per_point(text: str) -> int:
    return len(_VALUE.findall(text.partition(",")[0]))


def trace_values(text: str, channels: dict[str, Channel], prior: np.ndarray | None = None) -> np.ndarray:
    """(points, CHANNELS) in the file's units, NaN in a channel that the trace lacks.

    `prior` holds the values of the trace that this one continues.
    """
    if (plain := _plain_values(text)) is not None:
        columns = {name: plain[:, own.index] for name, own in channels.items() if own.index < plain.shape[1]}
        count = len(plain)
    else:
        if _VALUE.sub("", text).replace(",", "").strip():
            raise ValueError("a trace holds text that is not a number")
        points = [values for point in text.split(",") if (values := _VALUE.findall(point))]
        columns, count = _coded_columns(points, channels, prior), len(points)
    for name in "XY":
        if count and name not in columns:
            raise ValueError(f"a point has no {name} value")
    return np.column_stack([columns.get(name, np.full(count, np.nan)) for name in CHANNELS])


def _plain_values(text: str) -> np.ndarray | None:
    """The usual trace, of equally many plain numbers in each point, is read at once."""
    if _PLAIN.fullmatch(text):
        with suppress(ValueError):
            values = np.array([point.split() for point in text.strip(", \t\n").split(",")], float)
            return values if values.size else None
    return None


def _coded_columns(
    points: list[list[tuple[str, str]]], channels: dict[str, Channel], prior: np.ndarray | None
) -> dict[str, np.ndarray]:
    columns = {}
    for column, name in enumerate(CHANNELS):
        if name not in channels:
            continue
        channel = channels[name]
        given = [channel.index < len(point) for point in points]
        may_skip = channel.intermittent and name in ("F", "S")  # a value that is left out has not changed
        if all(given) or (may_skip and any(given)):
            values = [point[channel.index] if channel.index < len(point) else ("", "*") for point in points]
            before = [] if prior is None else prior[-2:, column].tolist()
            columns[name] = _undo_differences(values, before or [_number(channel.default)])
    return columns


def _undo_differences(values: list[tuple[str, str]], before: list[float]) -> np.ndarray:
    """A prefix makes this and later values absolute (!), first differences (') or second differences (")."""
    order, position, velocity = 0, before[-1], before[-1] - before[0]
    number, decoded = position, []
    for prefix, text in values:
        order = _DIFFERENCE_ORDER.get(prefix, order)
        if text not in "*?":
            number = _number(text)
        velocity = (number - position, number, velocity + number)[order]
        position = position + velocity if order else number
        decoded.append(position)
    return np.array(decoded)


def _number(text: str) -> float:
    if "#" in text:
        return float.fromhex(text.replace("#", "")[:200])  # a longer one would overflow; `Ink` refuses either
    return _BOOLEANS[text] if text in _BOOLEANS else float(text)
