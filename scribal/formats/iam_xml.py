"""IAM-OnDB's whiteboard XML, both `lineStrokes` and `original`."""

import re

import numpy as np

from scribal.formats.ink import Ink, stroke_starts

# The files are machine-written and many, so they are scanned, not parsed into a tree.
_ATTRIBUTES = [re.compile(name + rb"""=["']([^"']*)""") for name in (b" x", b" y", b" time")]


def parse_iam_xml(content: bytes) -> Ink:
    body, closed, _ = content.partition(b"<StrokeSet")[2].rpartition(b"</StrokeSet>")
    if not closed:
        raise ValueError("its StrokeSet is missing or cut short")
    lengths = [stroke.count(b"<Point") for stroke in body.split(b"<Stroke")]
    x, y, seconds = (np.array(list(map(float, attribute.findall(body)))) for attribute in _ATTRIBUTES)
    if not len(x) == len(y) == sum(lengths) or len(seconds) not in (0, len(x)):
        raise ValueError("a Point lacks its x, y or time")
    return Ink(np.column_stack([x, y]), seconds if len(seconds) else None, stroke_starts(lengths))
