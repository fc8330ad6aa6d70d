"""A document's handwriting as one vector, with no training or from a bundle's model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scribal.encoding.whitening import matrix_root
from scribal.errors import ScribalError
from scribal.formats.ink import Ink

Writing = Any  # an `Ink`, or a page
FEWEST_FEATURES = {"pen": 60, "page": 250}  # about one short word


class TooLittleInk(ScribalError):
    pass


@dataclass(frozen=True)
class Description:
    vector: np.ndarray  # of unit length
    size: float  # of the writing, in the scan's pixels; NaN for pen, where it did not help
    noise: float  # the squared error to expect of `vector`, judged from how its two halves differ


def describe(parts: Sequence[Writing], model: Any = None) -> Description:
    """`parts` are the pages or pen files of one document. `model` is a bundle's."""
    kind = "pen" if isinstance(parts[0], Ink) else "page"
    features, size = local_features(parts)
    if len(features) < FEWEST_FEATURES[kind]:
        raise TooLittleInk("there is too little ink to judge by; give at least a few words")
    if model is None:
        whole, first, second = (pool(some) for some in (features, *np.array_split(features, 2)))
    else:
        prepared = [model.prepare(part) for part in parts]
        # Pen points are halved in time, and pages into left and right.
        halves = zip(*(np.array_split(part, 2, axis=int(kind == "page")) for part in prepared), strict=True)
        whole, first, second = model.embed([prepared, *([part for part in half if part.size] for half in halves)])
    return Description(whole, size, float(np.square(first - second).sum() / 4))


def local_features(parts: Sequence[Writing]) -> tuple[np.ndarray, float]:
    if isinstance(parts[0], Ink):
        from scribal.pen.movement_features import movement_features

        return movement_features(parts), np.nan
    from scribal.pages.outline_features import outline_features  # OpenCV is imported only for pages

    return outline_features(parts)


def pool(features: np.ndarray) -> np.ndarray:
    """A root of the features' covariance. Unlike VLAD it needs no codebook, so a gallery can grow from nothing."""
    centred = features - features.mean(0)
    return matrix_root(centred.T @ centred)
