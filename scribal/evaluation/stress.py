"""The same writing as another scanner, pen or tablet would give it, and with less and less of it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from scribal.corpora.document import Part, as_ink, as_page
from scribal.evaluation.items import Change, first_points
from scribal.formats import Kind
from scribal.formats.ink import Ink
from scribal.pages import rescans
from scribal.pages.scale import rescaled
from scribal.pen.timing import with_rate


def _each(change: Callable[..., Part], **options: float) -> Change:
    return lambda parts: [change(part, **options) for part in parts]


def _among_print(page: np.ndarray) -> np.ndarray:
    return rescans.among_print([page])


def _in_inches(ink: Ink) -> Ink:
    return replace(ink, xy=ink.xy / 25.4)


def _without_clock(ink: Ink) -> Ink:
    return replace(ink, seconds=None)


def _first_points(parts: Sequence[Part], count: int) -> list[Part]:
    kept: list[Part] = []
    for ink in map(as_ink, parts):
        if count > 0:
            kept.append(first_points(ink, count))
        count -= len(ink.xy)
    return kept


def _share_of_pages(parts: Sequence[Part], share: float) -> list[Part]:
    """Whole pages first, then a squarish piece from the middle of the next one's ink."""
    whole, rest = divmod(share * len(parts), 1)
    if not rest:
        return list(parts[: int(whole)])
    page = as_page(parts[int(whole)])
    height = min(len(page), max(np.sqrt(rest * page.size), rest * len(page)))
    size = np.ceil([height, rest * page.size / height]).astype(int).clip(1, page.shape)
    dark = np.argwhere(page[::2, ::2] <= cv2.threshold(page, 0, 1, cv2.THRESH_OTSU)[0])
    middle = 2 * np.median(dark, 0).astype(int) if len(dark) else np.zeros(2, int)
    top, left = (middle - size // 2).clip(0, page.shape - size)
    return [*parts[: int(whole)], page[top : top + size[0], left : left + size[1]]]


STRESSES: dict[Kind, dict[str, Change]] = {
    "page": {
        "stained": _each(rescans.stained),
        "textured": _each(rescans.textured),
        "half_resolution": _each(rescaled, scale=0.5),
        "two_thirds_resolution": _each(rescaled, scale=2 / 3),
        "double_resolution": _each(rescaled, scale=2),
        "skewed": _each(rescans.skewed, degrees=3),
        "skewed_far": _each(rescans.skewed, degrees=12),
        "sideways": _each(rescans.turned, quarters=1),
        "upside_down": _each(rescans.turned, quarters=2),
        "photographed": _each(rescans.photographed),
        "among_print": _each(_among_print),
        "thicker_pen": _each(rescans.with_pen, factor=1.4),
        "thinner_pen": _each(rescans.with_pen, factor=0.6),
        "jpeg": _each(rescans.as_jpeg, quality=20),
    },
    "pen": {
        "other_units": _each(_in_inches),
        "half_rate": _each(with_rate, factor=0.5),
        "double_rate": _each(with_rate, factor=2),
        "no_time": _each(_without_clock),
    },
}
AMOUNTS: dict[Kind, dict[float, Change]] = {
    "page": {share: partial(_share_of_pages, share=share) for share in (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2)},
    "pen": {count: partial(_first_points, count=count) for count in (25, 50, 100, 200, 400, 800, 1600)},
}
