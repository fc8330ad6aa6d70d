"""`co_hinge`: the directions of two hinges that lie a few pixels apart on a contour, jointly (after He, 2017)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from scribal.encoding.bins import direction_bins
from scribal.encoding.pooling import Histogram, Pooling
from scribal.methods.contours.base import ContourMethod
from scribal.pages.contours import Contours


@dataclass
class CoHinge(ContourMethod):
    name = "co_hinge"
    limits: ClassVar = {"leg": (1, 100), "gap": (1, 100), "directions": (2, 16)}

    leg: int = 7  # contour pixels from a hinge to each of its ends, at 300 dpi
    gap: int = 7  # contour pixels from one hinge to the other
    directions: int = 10  # bins around the circle

    def cells(self, contours: Contours) -> np.ndarray:
        ahead = direction_bins(contours.chords(self.leg), self.directions)
        behind = direction_bins(contours.chords(-self.leg), self.directions)
        hinges = ahead * self.directions + behind
        return hinges * self.directions**2 + hinges[contours.ahead(self.gap)]

    def pooling(self) -> Pooling:
        return Histogram(self.directions**4)
