"""`cold`: the cloud of line distribution, directions and lengths of chords between corners (after He, 2017)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from scribal.corpora.document import Document
from scribal.encoding.bins import direction_bins, range_bins
from scribal.encoding.pooling import Histogram, Pooling
from scribal.methods.contours.base import ContourMethod
from scribal.pages.contours import Contours


@dataclass
class Cold(ContourMethod):
    name = "cold"
    limits: ClassVar = {
        "tolerance": (0.1, 20),
        "spans": (1, 16),
        "directions": (2, 64),
        "lengths": (1, 32),
        "shortest": (1, 10),
        "longest": (11, 1000),
    }

    tolerance: float = 2.0  # pixels by which a polygon may miss its contour
    spans: int = 4  # chords join corners 1, 2, ... apart, and each span has its own histogram
    directions: int = 12  # bins around the circle
    lengths: int = 7  # bins of the logarithm of a chord's length
    shortest: float = 5.0  # pixels, at 300 dpi
    longest: float = 35.0

    def contours(self, document: Document) -> Contours:
        return super().contours(document).polygons(self.tolerance)

    def cells(self, contours: Contours) -> np.ndarray:
        cells = []
        for span in range(self.spans):
            chords = contours.chords(span + 1)
            log_lengths = np.log(np.hypot(*chords.T).clip(1))
            rings = range_bins(log_lengths, np.log(self.shortest), np.log(self.longest), self.lengths)
            cells.append((span * self.lengths + rings) * self.directions + direction_bins(chords, self.directions))
        return np.column_stack(cells)

    def pooling(self) -> Pooling:
        return Histogram(self.spans * self.lengths * self.directions)
