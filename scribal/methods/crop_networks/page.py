"""Crops of a grey page, each centred on the outline of its ink. They stand in for the word boxes of the papers."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from scribal.corpora.corpus import Corpus
from scribal.corpora.document import Part, as_page
from scribal.corpora.opening import corpus_scale
from scribal.encoding.features import LocalFeatures
from scribal.methods.crop_networks.base import CropNetwork, crops_at, spread
from scribal.pages.ink import plain_ink_map, with_dark_ink
from scribal.pages.patches import OUTLINE_PER_WORD, ink_points
from scribal.pages.placed import PlacedInk
from scribal.pages.scale import rescaled


class PageCropNetwork(CropNetwork):
    """Pages are resized by `scale`, at which the training corpus's strokes are about `stroke_pixels` wide."""

    kind = "page"
    stroke_pixels: ClassVar[float] = 2.3

    def __init__(
        self,
        labels: Sequence[str] = (),
        size: str = "small",
        width: float = 1.0,
        most_crops: int | None = None,
        scale: float = 1.0,
    ) -> None:
        super().__init__(labels, size, width, most_crops)
        self.scale = scale
        self._square = max(self.crop)  # the side of the patch that holds a crop

    @classmethod
    def device_settings(cls, corpus: Corpus) -> dict[str, Any]:
        return {"scale": corpus_scale(corpus, cls.stroke_pixels)}

    @property
    def variant(self) -> str:
        return f"grey ink {self.scale} {self._square}"

    def placed(self, part: Part) -> PlacedInk:
        """The page's ink, with a margin in which any crop fits."""
        ink = plain_ink_map(with_dark_ink(rescaled(as_page(part), self.scale)))
        return PlacedInk(ink, self.scale).framed(self._square)

    def prepare(self, part: Part) -> np.ndarray:
        return self.placed(part).ink

    def corners(self, prepared: np.ndarray) -> np.ndarray:
        return self.outline_corners(prepared)

    def outline_corners(self, ink: np.ndarray) -> np.ndarray:
        return ink_points(ink, self._square) + (self._square - np.array(self.crop)) // 2

    def scored_corners(self, ink: np.ndarray, outline: np.ndarray) -> np.ndarray:
        """A word has some hundreds of outline points, and its crops overlap too much to be worth reading them all."""
        return spread(outline, min(self.most_crops, 1 + len(outline) // self.crop[0]))

    def cut(self, part: Part) -> LocalFeatures:
        placed = self.placed(part)
        outline = self.outline_corners(placed.ink)
        corners = self.scored_corners(placed.ink, outline)
        centres = placed.in_scan((corners + np.array(self.crop) // 2 + 0.5)[:, ::-1])
        return LocalFeatures.on_page(crops_at(placed.ink, corners, self.crop), centres, len(outline) / OUTLINE_PER_WORD)


def as_images(crops: Tensor, fold: int = 1) -> Tensor:
    """(n, rows, columns) of an ink map -> (n, fold ** 2, rows / fold, columns / fold), from 0 on paper to 1.

    Folding keeps every pixel, and saves most of the memory traffic that limits a narrow network on a CPU.
    """
    return F.pixel_unshuffle(crops[:, None] / 255, fold).contiguous(memory_format=torch.channels_last)


def tiles(crops: Tensor, side: int) -> Tensor:
    """(n, rows, columns) -> (n x tiles, side, side), crop by crop."""
    return crops.unfold(1, side, side).unfold(2, side, side).flatten(0, 2)
