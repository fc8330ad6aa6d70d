"""Tablet dumps: a count line, then rows that start `x y milliseconds pen`, with y upward."""

import numpy as np

from scribal.formats.ink import Ink, seconds_from


def parse_svc(content: bytes) -> Ink:
    """`.svc`: pen 0 is in the air."""
    x, y, clock, pen = _columns(content)
    down = pen != 0
    return Ink(np.column_stack([x, -y])[down], seconds_from(clock)[down], np.diff(down, prepend=False)[down])


def parse_svc2004(content: bytes) -> Ink:
    """SVC2004's `.txt`: every point is on the paper, and pen 0 starts a stroke."""
    x, y, clock, pen = _columns(content)
    return Ink(np.column_stack([x, -y]), seconds_from(clock), (pen == 0) | (np.arange(len(pen)) == 0))


def _columns(content: bytes) -> np.ndarray:
    lines = [row for line in content.decode("utf-8-sig").splitlines() if (row := line.split())]
    if len(lines) < 2 or len(lines[0]) != 1 or len(lines[1]) < 4 or any(len(row) != len(lines[1]) for row in lines[1:]):
        raise ValueError("it is not a count followed by equal rows of x, y, time and pen")
    if len(lines) - 1 < float(lines[0][0]) - 1:  # real counts are off by one
        raise ValueError(f"it is cut short: it has {len(lines) - 1} of {lines[0][0]} rows")
    return np.array([row[:4] for row in lines[1:]], float).T
