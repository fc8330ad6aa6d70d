"""A map that remembers where it lies on its scan, however it was cropped and resized."""

from dataclasses import dataclass

import numpy as np

from scribal.pages.ink import INK
from scribal.pages.patches import framed
from scribal.pages.scale import rescaled


@dataclass(frozen=True)
class PlacedInk:
    ink: np.ndarray  # an ink map
    scale: float = 1.0  # its pixels for each of the scan's
    origin: tuple[float, float] = (0.0, 0.0)  # x and y of its top left corner, in the scan's pixels

    def rescaled(self, factor: float) -> PlacedInk:
        return PlacedInk(rescaled(self.ink, factor), self.scale * factor, self.origin)

    def framed(self, patch: int) -> PlacedInk:
        """The inked part, with a margin in which any patch of this size fits."""
        corner = np.array([(self.ink.max(axis) >= INK).argmax() for axis in (0, 1)]) - (patch // 2 + 1)
        x, y = self.in_scan(corner)
        return PlacedInk(framed(self.ink, patch), self.scale, (x, y))

    def in_scan(self, xy: np.ndarray) -> np.ndarray:
        """(..., 2) places on the map -> on the scan."""
        return xy / self.scale + self.origin
