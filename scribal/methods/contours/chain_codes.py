"""`cc_pairs` and `cc_triplets`: runs of Freeman's chain codes along the contour (Siddiqi, 2010)."""

from typing import ClassVar

import numpy as np

from scribal.encoding.bins import direction_bins
from scribal.encoding.pooling import Histogram, Pooling
from scribal.methods.contours.base import ContourMethod
from scribal.pages.contours import Contours

_CODES = 8  # a step goes to one of a pixel's neighbours


class ChainCodes(ContourMethod):
    run: ClassVar[int]

    def cells(self, contours: Contours) -> np.ndarray:
        codes = direction_bins(contours.chords(1), _CODES)
        cells = codes
        for steps in range(1, self.run):
            cells = cells * _CODES + codes[contours.ahead(steps)]
        return cells

    def pooling(self) -> Pooling:
        return Histogram(_CODES**self.run)


class ChainCodePairs(ChainCodes):
    name = "cc_pairs"
    run = 2


class ChainCodeTriplets(ChainCodes):
    name = "cc_triplets"
    run = 3
