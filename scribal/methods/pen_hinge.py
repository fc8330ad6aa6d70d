"""`pen_hinge`: `hinge` on a drawing of the trajectory, as Bulacu's method is applied to pen data."""

from dataclasses import dataclass
from typing import ClassVar

from scipy.spatial import KDTree

from scribal.corpora.document import Document, as_ink
from scribal.encoding.bins import direction_bins, unordered_pairs
from scribal.encoding.features import LocalFeatures
from scribal.encoding.pooling import Histogram, Pooling
from scribal.formats.ink import Ink
from scribal.methods.local import LocalMethod
from scribal.pages.contours import Contours
from scribal.pen.drawing import drawn
from scribal.scoring.backends import Backend, ChiSquare

_HINGES_PER_PLACE = 16  # in a row along a contour share one look-up of the nearest pen point


@dataclass
class PenHinge(LocalMethod):
    name = "pen_hinge"
    kind = "pen"
    separable = True
    limits: ClassVar = {"leg": (1, 100), "directions": (2, 360), "stroke_height": (8, 200)}

    leg: int = 5  # contour pixels from the hinge to each end
    directions: int = 24  # bins around the circle
    stroke_height: int = 40  # pixels that the usual stroke is drawn at

    def local_features(self, document: Document) -> LocalFeatures:
        return LocalFeatures.joined([self._of_file(as_ink(part)) for part in document.parts])

    def pooling(self) -> Pooling:
        return Histogram(self.directions * (self.directions + 1) // 2)

    def backend(self) -> Backend:
        return ChiSquare()

    def _of_file(self, ink: Ink) -> LocalFeatures:
        page, pixels = drawn(ink, self.stroke_height, pen_width=2)
        contours = Contours.around([(page == 0).view("uint8")])
        ahead = direction_bins(contours.chords(self.leg), self.directions)
        behind = direction_bins(contours.chords(-self.leg), self.directions)
        points = KDTree(pixels).query(contours.points[::_HINGES_PER_PLACE])[1].repeat(_HINGES_PER_PLACE)[: len(ahead)]
        return LocalFeatures.along([ink], unordered_pairs(ahead, behind), points, contours.amount)
