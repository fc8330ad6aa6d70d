"""`hinge`: how often the two legs of a hinge on the ink's contour take each pair of directions (Bulacu, 2007)."""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from scribal.corpora.document import Document, as_page
from scribal.encoding.features import LocalFeatures
from scribal.encoding.pooling import Histogram, Pooling
from scribal.methods.local import LocalMethod
from scribal.pages.ink import with_dark_ink
from scribal.scoring.backends import Backend, ChiSquare

_CONTOUR_PER_WORD = 400  # pixels around a short word at 300 dpi, at the least


@dataclass
class Hinge(LocalMethod):
    name = "hinge"
    kind = "page"
    separable = True
    limits: ClassVar = {"leg": (1, 100), "directions": (2, 128)}

    leg: int = 5  # contour pixels from the hinge to each of its ends; Bulacu's, for 300 dpi
    directions: int = 24  # bins around the circle

    def local_features(self, document: Document) -> LocalFeatures:
        return LocalFeatures.joined([self._page_features(as_page(part)) for part in document.parts])

    def pooling(self) -> Pooling:
        return Histogram(self.directions * (self.directions + 1) // 2)

    def backend(self) -> Backend:
        return ChiSquare()

    def _page_features(self, page: np.ndarray) -> LocalFeatures:
        ink = cv2.threshold(with_dark_ink(page), 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
        contours = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0] if np.ptp(page) else ()
        contours = [contour[:, 0] for contour in contours if len(contour) > 2 * self.leg]
        hinges = np.concatenate([np.empty((0, 2), np.int32), *contours])
        ahead, behind = (self._leg_directions(contours, step) for step in (self.leg, -self.leg))
        low, high = np.minimum(ahead, behind), np.maximum(ahead, behind)
        cells = high * (high + 1) // 2 + low  # the pair is unordered, so half of the table is enough
        return LocalFeatures.on_page(cells, hinges, amount=len(hinges) / _CONTOUR_PER_WORD)

    def _leg_directions(self, contours: list[np.ndarray], step: int) -> np.ndarray:
        legs = [np.roll(contour, -step, axis=0) - contour for contour in contours]
        x, y = np.concatenate([np.empty((0, 2)), *legs]).T
        return np.round(np.arctan2(y, x) * self.directions / (2 * np.pi)).astype(int) % self.directions
