"""The same writing as another scanner, pen or tablet would give it, and with less and less of it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cv2
import numpy as np
import torch

from scribal.evaluation.candidates import Candidates
from scribal.evaluation.items import Item, in_batches
from scribal.formats.ink import DT, X, Y, resampled
from scribal.pages import rescans
from scribal.pages.scale import rescaled

Change = Callable[[Sequence[np.ndarray]], Sequence[np.ndarray]]  # of a document's files


def _each(change: Callable[..., np.ndarray], **options: float) -> Change:
    return lambda files: [change(file, **options) for file in files]


def _scaled_columns(points: np.ndarray, lengths: float = 1, times: float = 1) -> np.ndarray:
    factors = np.ones(4, np.float32)
    factors[[X, Y, DT]] = lengths, lengths, times
    return points * factors


def _first_points(files: Sequence[np.ndarray], count: int) -> list[np.ndarray]:
    before = np.cumsum([0, *map(len, files)])
    return [file[: count - used] for file, used in zip(files, before, strict=False) if used < count]


def _share_of_pages(files: Sequence[np.ndarray], share: float) -> list[np.ndarray]:
    """Whole files first, then a squarish piece from the middle of the next one's ink."""
    whole, rest = divmod(share * len(files), 1)
    if not rest:
        return list(files[: int(whole)])
    page = files[int(whole)]
    height = min(len(page), max(np.sqrt(rest * page.size), rest * len(page)))
    size = np.ceil([height, rest * page.size / height]).astype(int).clip(1, page.shape)
    dark = np.argwhere(page[::2, ::2] <= cv2.threshold(page, 0, 1, cv2.THRESH_OTSU)[0])
    top, left = (2 * np.median(dark, 0).astype(int) - size // 2).clip(0, page.shape - size) if len(dark) else (0, 0)
    return [*files[: int(whole)], page[top : top + size[0], left : left + size[1]]]


STRESSES: dict[str, dict[str, Change]] = {
    "page": {
        "stained": _each(rescans.stained),
        "textured": _each(rescans.textured),
        "half_resolution": _each(rescaled, scale=0.5),
        "two_thirds_resolution": _each(rescaled, scale=2 / 3),
        "double_resolution": _each(rescaled, scale=2),
        "skewed": _each(rescans.skewed, degrees=3),
        "thicker_pen": _each(rescans.with_pen, factor=1.4),
        "thinner_pen": _each(rescans.with_pen, factor=0.6),
        "jpeg": _each(rescans.as_jpeg, quality=20),
    },
    "pen": {
        "other_units": _each(_scaled_columns, lengths=1 / 25.4),
        "half_rate": _each(resampled, factor=0.5),
        "double_rate": _each(resampled, factor=2),
        "no_time": _each(_scaled_columns, times=np.nan),
    },
}
AMOUNTS: dict[str, dict[float, Change]] = {
    "page": {share: partial(_share_of_pages, share=share) for share in (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2)},
    "pen": {count: partial(_first_points, count=count) for count in (25, 50, 100, 200, 400, 800, 1600)},
}


def top1_under(candidates: Candidates, documents: Sequence[Item], change: Change, doing: str) -> float:
    """Only the questioned documents are changed."""
    right = 0
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        for some in in_batches(documents, doing):
            scores = candidates.scores(list(pool.map(change, [item.read(candidates.corpus) for item in some])))
            right += sum(candidates.names[row.argmax()] == item.writer for row, item in zip(scores, some, strict=True))
    return right / len(documents)
