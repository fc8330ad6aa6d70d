"""Tablet dumps: a count line, then rows that start `x y milliseconds pen`, with y upward."""

import numpy as np

from scribal.formats.ink import Ink
from scribal.formats.tablet import seconds_from


def parse_svc(content: bytes) -> Ink:
    """`.svc`: pen 0 is in the air."""
    x, y, clock, pen = _columns(content)
    down = pen != 0
    return Ink.from_tablet(np.column_stack([x, -y]), seconds_from(clock), down, np.diff(down, prepend=False))


def parse_svc2004(content: bytes) -> Ink:
    """SVC2004's `.txt`: every point is on the paper, and pen 0 starts a stroke."""
    x, y, clock, pen = _columns(content)
    starts = pen == 0
    starts[0] = True
    return Ink.from_tablet(np.column_stack([x, -y]), seconds_from(clock), np.ones(len(pen), bool), starts)


def _columns(content: bytes) -> np.ndarray:
    lines = [line for line in content.decode("utf-8-sig").splitlines() if line.strip()]
    widths = {len(line.split()) for line in lines[1:]}
    if len(widths) != 1 or min(widths) < 4 or len(lines[0].split()) != 1:
        raise ValueError("it is not a count followed by equal rows of x, y, time and pen")
    if len(lines) - 1 < float(lines[0]) - 1:  # real counts are off by one
        raise ValueError(f"it is cut short: it has {len(lines) - 1} of {lines[0].strip()} rows")
    return np.loadtxt(lines[1:], usecols=range(4), comments=None, ndmin=2).T
