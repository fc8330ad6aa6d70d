"""IAM-OnDB's whiteboard XML, both `lineStrokes` and `original`.

The files are machine-written and many, so they are scanned as arrays of bytes, not parsed into a tree.
"""

import numpy as np

from scribal.formats.ink import Ink, stroke_starts

_LONGEST_NUMBER = 40


def parse_iam_xml(content: bytes) -> Ink:
    body, closed, _ = content.partition(b"<StrokeSet")[2].rpartition(b"</StrokeSet>")
    if not closed:
        raise ValueError("its StrokeSet is missing or cut short")
    lengths = [stroke.count(b"<Point") for stroke in body.split(b"<Stroke")]
    x, y, seconds = _attributes(body, (b" x=", b" y=", b" time="))
    if not len(x) == len(y) == sum(lengths) or len(seconds) not in (0, len(x)):
        raise ValueError("a Point lacks its x, y or time")
    return Ink(np.column_stack([x, y]), seconds if len(seconds) else None, stroke_starts(lengths))


def _attributes(body: bytes, names: tuple[bytes, ...]) -> list[np.ndarray]:
    """For each name, the numbers in the quotes that follow it."""
    margin = b" " * (_LONGEST_NUMBER + 1)
    text = b"".join([margin, body.replace(b"'", b'"'), margin])
    quotes = np.flatnonzero(np.frombuffer(text, np.uint8) == ord('"'))
    before = _at_every_byte(text, "<u8")[quotes[:-1] - 8]
    found = [np.flatnonzero(before >> (64 - 8 * len(name)) == int.from_bytes(name, "little")) for name in names]
    opening = np.concatenate(found)
    starts, lengths = quotes[opening] + 1, quotes[opening + 1] - quotes[opening] - 1
    if not len(starts):
        return [np.empty(0)] * len(names)
    if (width := lengths.max() + 1) <= _LONGEST_NUMBER:
        inside = np.tri(width, k=-1, dtype=np.uint8).take(lengths, 0).ravel()
        cells = (_at_every_byte(text, f"V{width}")[starts].view(np.uint8) * inside).clip(ord(" "))
        numbers = np.loadtxt([cells.tobytes()], comments=None, ndmin=1) if cells.max() > ord(" ") else np.empty(0)
        if len(numbers) == len(starts):
            return np.split(numbers, np.cumsum([len(own) for own in found[:-1]]))
    raise ValueError("a Point's x, y or time is not a number")


def _at_every_byte(text: bytes, dtype: str) -> np.ndarray:
    return np.ndarray(len(text) - _LONGEST_NUMBER, dtype, text, strides=(1,))
