"""`hinge`: how often the two legs of a hinge on the ink's contour take each pair of directions (Bulacu, 2007)."""

from dataclasses import dataclass
from typing import ClassVar

from scribal.corpora.document import Document, as_page
from scribal.encoding.bins import direction_bins, unordered_pairs
from scribal.encoding.features import LocalFeatures
from scribal.encoding.pooling import Histogram, Pooling
from scribal.methods.local import LocalMethod
from scribal.pages.contours import Contours
from scribal.scoring.backends import Backend, ChiSquare


@dataclass
class Hinge(LocalMethod):
    name = "hinge"
    kind = "page"
    separable = True
    limits: ClassVar = {"leg": (1, 100), "directions": (2, 128)}

    leg: int = 5  # contour pixels from the hinge to each of its ends; Bulacu's, for 300 dpi
    directions: int = 24  # bins around the circle

    def local_features(self, document: Document) -> LocalFeatures:
        contours = Contours.traced([as_page(part) for part in document.parts])
        ahead = direction_bins(contours.chords(self.leg), self.directions)
        behind = direction_bins(contours.chords(-self.leg), self.directions)
        return LocalFeatures(unordered_pairs(ahead, behind), contours.points, contours.parts, contours.amount)

    def pooling(self) -> Pooling:
        return Histogram(self.directions * (self.directions + 1) // 2)

    def backend(self) -> Backend:
        return ChiSquare()
