"""Synthetic ink as the files that a tablet or a scanner would give."""

from collections.abc import Sequence

import cv2
import numpy as np

from scribal.formats.ink import Ink

PIXELS_PER_MM = 150 / 25.4
MARGIN_MM = 8


def as_inkml(line: Ink) -> str:
    assert line.seconds is not None
    rows = np.column_stack([line.xy * 100, line.seconds * 1000]).round().astype(int)
    traces = "\n".join(
        f"<trace>{', '.join(f'{x} {y} {t}' for x, y, t in stroke.tolist())}</trace>" for stroke in _strokes(rows, line)
    )
    channels = '<channel name="X"/><channel name="Y"/><channel name="T" units="ms"/>'
    return f'<ink xmlns="http://www.w3.org/2003/InkML">\n<traceFormat>{channels}</traceFormat>\n{traces}\n</ink>\n'


def as_page(lines: Sequence[Ink], pen_width: float, rng: np.random.Generator) -> np.ndarray:
    """A grey scan at 150 dpi. Paper and ink tones vary by sheet, so they say nothing about the writer."""
    fine = 3 * PIXELS_PER_MM  # drawn large and shrunk, for smooth edges
    width, height = (np.concatenate([line.xy for line in lines]).max(0) + 2 * MARGIN_MM) * fine
    ink = np.zeros((int(height), int(width)), np.uint8)
    for line in lines:
        strokes = _strokes(((line.xy + MARGIN_MM) * fine).round().astype(np.int32), line)
        cv2.polylines(ink, strokes, False, (255,), round(pen_width * fine))
    cover = cv2.resize(ink, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA) / 255
    paper = rng.uniform(215, 245) + cv2.resize(
        rng.normal(0, 4, (4, 5)), cover.shape[::-1], interpolation=cv2.INTER_CUBIC
    )
    page = paper + (rng.uniform(20, 70) - paper) * cover + rng.normal(0, 1.5, cover.shape)
    return page.clip(0, 255).astype(np.uint8)


def _strokes(rows: np.ndarray, line: Ink) -> list[np.ndarray]:
    return np.split(rows, np.flatnonzero(line.starts_stroke)[1:])


def as_iam_xml(ink: Ink, header: str = "", clock: float = 1.7e7) -> str:
    """In hundredths of a millimetre and of a second, as IAM-OnDB's whiteboard counts."""
    assert ink.seconds is not None
    strokes = "".join(
        '<Stroke colour="black" start_time="0" end_time="1">\n'
        + "".join(f'      <Point x="{x:.0f}" y="{y:.0f}" time="{clock + seconds:.2f}"/>\n' for x, y, seconds in stroke)
        + "</Stroke>\n"
        for stroke in _strokes(np.column_stack([100 * ink.xy, ink.seconds]), ink)
    )
    return f"<WhiteboardCaptureSession>{header}<StrokeSet>\n{strokes}</StrokeSet></WhiteboardCaptureSession>"
