"""Which local features of two documents are alike: the letter shapes that they share, and whether one is a copy."""

from dataclasses import dataclass

import numpy as np

from scribal.encoding.features import LocalFeatures
from scribal.encoding.vectors import unit

_MOST_SOUGHT, _MOST_SEARCHED = 400, 24_000  # features of the first document, and of the second
# Chosen on rescans and crops of IAM's validation pages and IAM-OnDB, against CEDAR's and ICDAR 2013's writers, who
# each wrote one text several times.
_COPY_SHARE, _FEWEST_INLIERS = 0.15, 30
# In short words. One word written twice lies over itself as well as a copy does, and so little gives no verdict anyway.
_LEAST_AMOUNT, _LEAST_SHARED = 5.0, 2.5
_TOLERANCE = 0.5  # writing sizes
_PEN_TOLERANCE = 1.5  # usual steps from one feature to the next


@dataclass(frozen=True)
class Matches:
    """Rows of the first features, each with the row of the most similar among the second."""

    first: np.ndarray
    second: np.ndarray
    cosines: np.ndarray


def nearest_features(first: LocalFeatures, second: LocalFeatures) -> Matches:
    """For an even sample of the first. Both need values that a cosine can compare."""
    sought, searched = _sample(len(first), _MOST_SOUGHT), _sample(len(second), _MOST_SEARCHED)
    mean = second.values[searched].mean(0)
    cosines = unit(first.values[sought] - mean) @ unit(second.values[searched] - mean).T
    return Matches(sought, searched[cosines.argmax(1)], cosines.max(1))


def shared_share(first: LocalFeatures, second: LocalFeatures) -> float:
    """The share of the shorter document's features that lie where one view of the other puts them."""
    import cv2  # slow to import, and pen files need it for nothing else

    shorter, longer = sorted((first, second), key=lambda features: features.amount)
    if min(len(shorter), len(longer)) < _FEWEST_INLIERS:
        return 0.0
    matches = nearest_features(shorter, longer)
    source, target = shorter.positions[matches.first], longer.positions[matches.second]
    steps = np.hypot(*np.diff(longer.positions, axis=0).T)
    tolerance = _TOLERANCE * longer.size if longer.size > 0 else _PEN_TOLERANCE * float(np.median(steps))
    parts = np.column_stack([shorter.parts[matches.first], longer.parts[matches.second]])
    inliers = 0
    for pair in np.unique(parts, axis=0):
        rows = (parts == pair).all(1)
        if rows.sum() >= _FEWEST_INLIERS / 2 and tolerance > 0:
            here, there = ((xy[rows] - xy[rows].mean(0)) / tolerance for xy in (source, target))
            fits = cv2.findHomography(here, there, cv2.USAC_FAST, 1.0, maxIters=1000)[1]
            inliers += 0 if fits is None or fits.sum() < _FEWEST_INLIERS / 3 else int(fits.sum())
    return inliers / len(parts) if inliers >= _FEWEST_INLIERS else 0.0


def is_copy(first: LocalFeatures, second: LocalFeatures) -> bool:
    """Whether they show the same piece of writing, saved again, rescaled, turned, photographed or cropped."""
    amount = min(first.amount, second.amount)
    return amount >= _LEAST_AMOUNT and shared_share(first, second) > max(_COPY_SHARE, _LEAST_SHARED / amount)


def _sample(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).astype(int)
