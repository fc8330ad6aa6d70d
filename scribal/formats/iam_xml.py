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
    # The eight bytes before each quote, as one integer whose high bytes are the attribute's name.
    before = _at_every_byte(text, "<u8")[quotes[:-1] - 8]
    found = []
    for name in names:
        last_bytes = before >> (64 - 8 * len(name))
        found.append(np.flatnonzero(last_bytes == int.from_bytes(name, "little")))
    opening = np.concatenate(found)
    if not len(opening):
        return [np.empty(0)] * len(names)
    starts = quotes[opening] + 1
    numbers = _numbers(text, starts, quotes[opening + 1] - starts)
    return np.split(numbers, np.cumsum([len(own) for own in found[:-1]]))


def _numbers(text: bytes, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The cells are copied side by side, padded with spaces to one width, and parsed as one line."""
    width = lengths.max() + 1
    if width <= _LONGEST_NUMBER:
        inside = np.tri(width, k=-1, dtype=np.uint8).take(lengths, 0).ravel()
        cells = _at_every_byte(text, f"V{width}")[starts].view(np.uint8)
        line = (cells * inside).clip(ord(" "))
        if line.max() > ord(" "):
            numbers = np.loadtxt([line.tobytes()], comments=None, ndmin=1)
            if len(numbers) == len(starts):
                return numbers
    raise ValueError("a Point's x, y or time is not a number")


def _at_every_byte(text: bytes, dtype: str) -> np.ndarray:
    """A view with an item that starts at each byte."""
    return np.ndarray(len(text) - _LONGEST_NUMBER, dtype, text, strides=(1,))
