"""What `page_embedding` reads: crops of about a word, from clean ink."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from torch.nn import functional as F

from scribal.pages.ink import INK, stroke_width
from scribal.pages.outline_features import FEATURES, WRITING_SIZE, root_sift
from scribal.pages.rescans import with_pen
from scribal.pages.scale import rescaled
from scribal.pages.writing_size import found_ink, writing_size

HEIGHT, WIDTH = 72, 120
_MARGIN = 8  # pixels around a training crop, for warping
_CELL = 6  # pixels square that the network reads as one place
_MOST_CROPS = 96  # for each file
_WIDEST_STROKE = 6
_SIZE_TOLERANCE = 1.6  # writers' sizes seldom differ more from the usual, so the scan's resolution must
_USUAL_SPREAD = 0.22  # of the logarithm of a corpus's sizes and strokes; beyond it, trust falls quickly
_TRUST_IF_REDUCED = 0.4  # a finer scan that was reduced to fit; an enlarged one stays blurred


def typical_sizes(pages: Iterable[np.ndarray]) -> list[float]:
    """The `size` and `stroke` of `PageCrops`."""
    sizes = np.array([(writing_size([found_ink(page, _WIDEST_STROKE)]), stroke_width(page)) for page in pages], float)
    sizes = sizes[~np.isnan(sizes).any(1)]
    return np.median(sizes, 0).round(2).tolist() if len(sizes) else [PageCrops.size, PageCrops.stroke]


@dataclass(frozen=True)
class PageCrops:
    """The size of writing tells writers apart, so it is kept, unless it is far from the corpus's typical `size`."""

    size: float = WRITING_SIZE
    stroke: float = 3.3  # the typical width

    channels, kernel, free_features = _CELL**2, (3, 3), (FEATURES, FEATURES)
    stages = ((64, 1, (1,)), (128, 2, (1,)))
    training_shape, crops_per_piece = (HEIGHT + 2 * _MARGIN, WIDTH + 2 * _MARGIN), 24

    def track(self, page: np.ndarray) -> np.ndarray:
        return _padded(self._ink(page)[0], _MARGIN)

    def corners(self, track: np.ndarray) -> np.ndarray:
        """Where training may cut the track."""
        return _inked_corners(track, self.training_shape, (3, 3))

    def look(self, page: np.ndarray) -> tuple[np.ndarray, list[np.ndarray], float]:
        """Crops that overlap by half, from left to right; training-free features, as written and at one size; and
        how far the scan can be trusted to be like the training ones, from 0 to 1.
        """
        ink, size, factor = self._ink(page)
        padded = _padded(ink, 0)
        corners = _inked_corners(padded, (HEIGHT, WIDTH), (HEIGHT // 2, WIDTH // 2))
        rows, columns = corners[np.linspace(0, len(corners) - 1, min(len(corners), _MOST_CROPS)).astype(int)].T
        crops = sliding_window_view(padded, (HEIGHT, WIDTH))[rows, columns]
        # Another resolution changes the writing's size and its strokes alike.
        resolution = np.log(size / factor / self.size * (stroke_width(page) or self.stroke) / self.stroke) / 2
        trust = _TRUST_IF_REDUCED if factor < 1 else 1 / (1 + (resolution / _USUAL_SPREAD) ** 4)
        return crops, [root_sift(ink), root_sift(rescaled(ink, min(3, WRITING_SIZE / size)))], float(trust)

    def varied(self, page: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """At another resolution or from another pen."""
        if rng.random() < 0.25:
            return with_pen(page, rng.choice([0.6, 1.4]))
        return rescaled(page, rng.uniform(0.45, 0.85) if rng.random() < 2 / 3 else rng.uniform(1.15, 1.6))

    def _ink(self, page: np.ndarray) -> tuple[np.ndarray, float, float]:
        """The ink map, the size of its writing, and the factor that the page was resized by."""
        ink, scale = found_ink(page, _WIDEST_STROKE)
        measured = float(np.nan_to_num(writing_size([(ink, scale)]), nan=self.size))
        size = measured if 1 / _SIZE_TOLERANCE < measured / self.size < _SIZE_TOLERANCE else self.size
        return rescaled(ink, min(3, size / measured / scale)), size, size / measured

    def augment(self, crops: Tensor, strength: float, _rng: np.random.Generator) -> Tensor:
        """Most are sheared, resized and bent a little. The rest stay as sharp as the crops that are scored."""
        count = int(0.7 * len(crops)) if strength else 0
        plain = crops[count:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN].float()
        return torch.cat([_warped(crops[:count], strength), plain]) if count else plain

    def inputs(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Each cell's pixels as channels (crops, channels, rows, columns), and where there is ink."""
        cells = F.pixel_unshuffle(crops[:, None] / INK, _CELL)
        return cells, (cells.amax(1, keepdim=True) >= 1).float()


def _warped(crops: Tensor, strength: float) -> Tensor:
    count, device = len(crops), crops.device
    shear, zoom, bends = (strength * torch.randn(count, *shape, device=device) for shape in ((2, 2), (1, 1), (2, 3, 5)))
    warp = (torch.eye(2, device=device) + 0.03 * shear) * (0.04 * zoom).exp()
    rows, columns = (torch.arange(side, device=device) - (side - 1) / 2 for side in (HEIGHT, WIDTH))
    places = (warp[..., None, None] * torch.stack(torch.meshgrid(columns, rows, indexing="xy"))).sum(2)
    x, y = (places + F.interpolate(1.5 * bends, (HEIGHT, WIDTH), mode="bilinear")).unbind(1)
    grid = torch.stack([2 * x / crops.shape[2], 2 * y / crops.shape[1]], -1)
    return F.grid_sample(crops[:, None].float(), grid, "bicubic", align_corners=False)[:, 0].clamp(0, 255)


def _padded(ink: np.ndarray, margin: int) -> np.ndarray:
    """A crop may stick out of the ink by a quarter, and has some play even around a small word."""
    crop, shape = np.array([HEIGHT, WIDTH]), np.array(ink.shape)
    extra = np.maximum(crop // 2, crop + crop // 4 - shape) // 2 + margin
    return np.pad(ink, np.column_stack([extra, extra]))


def _inked_corners(padded: np.ndarray, shape: tuple[int, int], steps: tuple[int, int]) -> np.ndarray:
    """(n, 2) on a grid, column by column, less the crops that have little ink in their middle half."""
    rows, columns = (
        np.linspace(0, side - crop, (side - crop) // step + 2).astype(int)
        for side, crop, step in zip(padded.shape, shape, steps, strict=True)
    )
    sums = cv2.integral((padded >= INK).view(np.uint8))
    (top, bottom), (left, right) = (
        [at + crop // 4, at + crop - crop // 4] for at, crop in ((rows, shape[0]), (columns[:, None], shape[1]))
    )
    inked = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    column, row = np.nonzero(inked >= 0.25 * np.quantile(inked[inked > 0], 0.9) if inked.any() else inked == 0)
    return np.column_stack([rows[row], columns[column]])
