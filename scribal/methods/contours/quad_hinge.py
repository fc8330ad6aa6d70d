"""`quad_hinge`: the direction and the curvature of both legs of a hinge, jointly (after He, 2017)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from scribal.encoding.bins import direction_bins, range_bins
from scribal.encoding.pooling import Histogram, Pooling
from scribal.methods.contours.base import ContourMethod
from scribal.pages.contours import Contours


@dataclass
class QuadHinge(ContourMethod):
    name = "quad_hinge"
    limits: ClassVar = {"leg": (2, 50), "scales": (1, 8), "directions": (2, 24), "curvatures": (1, 12)}

    leg: int = 5  # contour pixels in the shortest leg, at 300 dpi
    scales: int = 3  # legs of once, twice, ... that length all count in one histogram
    directions: int = 12  # bins around the circle
    curvatures: int = 6  # bins of a leg's chord over its arc

    def cells(self, contours: Contours) -> np.ndarray:
        step_lengths = np.hypot(*contours.chords(1).T.astype(np.float32))
        arcs = np.zeros_like(step_lengths)
        cells = []
        for steps in range(1, self.leg * self.scales + 1):
            arcs += step_lengths[contours.ahead(steps - 1)]
            if steps % self.leg == 0:
                cells.append(self._hinges(contours, steps, arcs))
        return np.column_stack(cells)

    def pooling(self) -> Pooling:
        return Histogram((self.directions * self.curvatures) ** 2)

    def _hinges(self, contours: Contours, leg: int, arcs: np.ndarray) -> np.ndarray:
        """`arcs` are the lengths of the contour from each point to the one `leg` steps on."""
        chords = contours.chords(leg)
        straightness = range_bins(np.hypot(*chords.T.astype(np.float32)) / arcs, 0, 1, self.curvatures)
        ahead = direction_bins(chords, self.directions) * self.curvatures + straightness
        # A point's leg behind is an earlier point's leg ahead, so it is already measured.
        return ahead * self.directions * self.curvatures + ahead[contours.ahead(-leg)]
