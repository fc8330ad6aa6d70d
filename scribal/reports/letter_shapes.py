"""The places where two documents' letters are most alike, cut out at one size to be seen side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageOps

from scribal.corpora.document import Part
from scribal.encoding.features import LocalFeatures
from scribal.encoding.matching import nearest_features
from scribal.encoding.vectors import unit
from scribal.formats.ink import Ink
from scribal.reports.exhibits import Layout
from scribal.reports.pictures import jpeg

PAIRS = 8
_SHOWN_SIDE, _COMPARED_SIDE = 132, 16  # pixels
_SHOWN_SIZES, _COMPARED_SIZES = 5.5, 3.2  # writing sizes across a picture, and across its middle
_PEN_STEPS_PER_SIZE, _PEN_POINTS = 5, 400


@dataclass(frozen=True)
class Writing:
    parts: Sequence[Part]
    shapes: LocalFeatures
    layout: Layout

    @property
    def size(self) -> float:
        """In the units of the positions."""
        if self.shapes.size > 0:
            return self.shapes.size
        steps = np.hypot(*np.diff(self.shapes.positions, axis=0).T)
        return _PEN_STEPS_PER_SIZE * float(np.median(steps[steps > 0]))


def similar_shapes(first: Writing, second: Writing) -> list[tuple[bytes, bytes]]:
    """Pairs of JPEG files, the most alike first. Features propose them, and the pictures' correlation ranks them."""
    if min(len(first.shapes), len(second.shapes)) < PAIRS:
        return []
    matches = nearest_features(first.shapes, second.shapes)
    sides = (first, matches.first), (second, matches.second)
    pictures = [_pictures(writing, rows) for writing, rows in sides]
    likeness = (_middles(pictures[0]) * _middles(pictures[1])).sum(1)
    places = [_places(writing, rows) for writing, rows in sides]
    chosen: list[int] = []
    for match in np.argsort(-likeness):
        is_new = all((np.linalg.norm(own[chosen] - own[match], axis=1) > _COMPARED_SIZES).all() for own in places)
        if is_new and len(chosen) < PAIRS:
            chosen.append(match)
    return [(_shown(pictures[0][match]), _shown(pictures[1][match])) for match in chosen]


def _places(writing: Writing, rows: np.ndarray) -> np.ndarray:
    """In writing sizes, with the parts far from each other."""
    return np.column_stack([writing.shapes.positions[rows] / writing.size, 100 * writing.shapes.parts[rows]])


def _pictures(writing: Writing, rows: np.ndarray) -> list[np.ndarray]:
    shapes, zoom = writing.shapes, _SHOWN_SIDE / _SHOWN_SIZES / writing.size
    pictures = []
    for row in rows:
        part, centre = writing.parts[shapes.parts[row]], shapes.positions[row].astype(float)
        if isinstance(part, Ink):
            assert shapes.points is not None
            pictures.append(_drawn_around(part, shapes.points[row], zoom))
            continue
        view = cv2.getRotationMatrix2D(centre.tolist(), -writing.layout.rotation_of(shapes.parts[row]), zoom)
        view[:, 2] += _SHOWN_SIDE / 2 - centre
        pictures.append(cv2.warpAffine(part, view, (_SHOWN_SIDE, _SHOWN_SIDE), borderMode=cv2.BORDER_REPLICATE))
    return pictures


def _drawn_around(ink: Ink, point: int, zoom: float) -> np.ndarray:
    near = slice(max(0, point - _PEN_POINTS // 2), point + _PEN_POINTS // 2)
    xy = ((ink.xy[near] - ink.xy[point]) * zoom + _SHOWN_SIDE / 2).clip(-1e4, 1e4).round().astype(np.int32)
    strokes = [stroke for stroke in np.split(xy, np.flatnonzero(ink.starts_stroke[near])) if len(stroke)]
    return cv2.polylines(np.full((_SHOWN_SIDE, _SHOWN_SIDE), 255, np.uint8), strokes, False, (0,), 2, cv2.LINE_AA)


def _middles(pictures: Sequence[np.ndarray]) -> np.ndarray:
    """Rows whose dot product is a correlation."""
    margin = round(_SHOWN_SIDE * (1 - _COMPARED_SIZES / _SHOWN_SIZES) / 2)
    size = _COMPARED_SIDE, _COMPARED_SIDE
    middles = [cv2.resize(own[margin:-margin, margin:-margin], size, interpolation=cv2.INTER_AREA) for own in pictures]
    values = np.reshape(middles, (len(middles), -1)).astype(np.float32)
    return unit(values - values.mean(1, keepdims=True))


def _shown(picture: np.ndarray) -> bytes:
    return jpeg(ImageOps.autocontrast(Image.fromarray(picture), cutoff=1))
