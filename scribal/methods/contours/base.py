"""What the contour histograms share. Each says only which cells a contour's points fall in."""

from abc import abstractmethod

import numpy as np

from scribal.corpora.document import Document, as_page
from scribal.encoding.features import LocalFeatures
from scribal.methods.local import LocalMethod
from scribal.pages.contours import Contours
from scribal.scoring.backends import Backend, ChiSquare


class ContourMethod(LocalMethod):
    kind = "page"
    separable = True

    @abstractmethod
    def cells(self, contours: Contours) -> np.ndarray:
        """(points,) or (points, several): the cells of the histogram that each point counts in."""

    def contours(self, document: Document) -> Contours:
        return Contours.traced([as_page(part) for part in document.parts])

    def local_features(self, document: Document) -> LocalFeatures:
        contours = self.contours(document)
        return LocalFeatures(self.cells(contours), contours.points, contours.parts, contours.amount)

    def backend(self) -> Backend:
        return ChiSquare()
