"""What `page_embedding` reads: crops of about a word, from clean ink."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from torch.nn import functional as F

from scribal.pages.ink import INK
from scribal.pages.outline_features import FEATURES, WRITING_SIZE, root_sift
from scribal.pages.scale import rescaled
from scribal.pages.writing_size import found_ink, writing_size

HEIGHT, WIDTH = 72, 120
_MARGIN = 8  # pixels around a training crop, for warping
_CELL = 6  # pixels square that the network reads as one place
_MOST_CROPS = 96  # for each file
_WIDEST_STROKE = 6
_SIZE_TOLERANCE = 1.6  # writers' sizes seldom differ more from the usual, so the scan's resolution must


def typical_size(pages: Iterable[np.ndarray]) -> float:
    sizes = [size for page in pages if (size := writing_size([found_ink(page, _WIDEST_STROKE)])) > 0]
    return round(float(np.median(sizes)), 2) if sizes else WRITING_SIZE


@dataclass(frozen=True)
class PageCrops:
    """The size of writing tells writers apart, so it is kept, unless it is far from the corpus's typical `size`."""

    size: float = WRITING_SIZE

    channels, kernel, free_features = _CELL**2, (3, 3), (FEATURES, FEATURES)
    stages = ((64, 1, (1,)), (128, 2, (1,)))
    training_shape, crops_per_piece = (HEIGHT + 2 * _MARGIN, WIDTH + 2 * _MARGIN), 24

    def track(self, page: np.ndarray) -> np.ndarray:
        return _padded(self._ink(page)[0], _MARGIN)

    def corners(self, track: np.ndarray) -> np.ndarray:
        """Where training may cut the track."""
        return _inked_corners(track, self.training_shape, (3, 3))

    def look(self, page: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """Crops that overlap by half, from left to right, and training-free features: as written and at one size."""
        ink, size = self._ink(page)
        padded = _padded(ink, 0)
        corners = _inked_corners(padded, (HEIGHT, WIDTH), (HEIGHT // 2, WIDTH // 2))
        rows, columns = corners[np.linspace(0, len(corners) - 1, min(len(corners), _MOST_CROPS)).astype(int)].T
        crops = sliding_window_view(padded, (HEIGHT, WIDTH))[rows, columns]
        return crops, [root_sift(ink), root_sift(rescaled(ink, min(3, WRITING_SIZE / size)))]

    def _ink(self, page: np.ndarray) -> tuple[np.ndarray, float]:
        """The ink map, and the size of its writing."""
        ink, scale = found_ink(page, _WIDEST_STROKE)
        measured = float(np.nan_to_num(writing_size([(ink, scale)]), nan=self.size))
        size = measured if 1 / _SIZE_TOLERANCE < measured / self.size < _SIZE_TOLERANCE else self.size
        return rescaled(ink, min(3, size / measured / scale)), size

    def augment(self, crops: Tensor, strength: float, _rng: np.random.Generator) -> Tensor:
        """Most are sheared, resized and bent a little. The rest stay as sharp as the crops that are scored."""
        count, device = int(0.7 * len(crops)), crops.device
        plain = crops[count if strength else 0 :, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN].float()
        if not strength:
            return plain
        jitter, zoom, bends = (
            strength * torch.randn(count, *shape, device=device) for shape in ((2, 2), (1, 1), (2, 3, 5))
        )
        warp = (torch.eye(2, device=device) + 0.03 * jitter) * (0.04 * zoom).exp()
        y, x = torch.meshgrid(
            *(torch.arange(side, device=device) - (side - 1) / 2 for side in (HEIGHT, WIDTH)), indexing="ij"
        )
        x, y = (
            (warp[..., None, None] * torch.stack([x, y]))
            .sum(2)
            .add(F.interpolate(1.5 * bends, (HEIGHT, WIDTH), mode="bilinear"))
            .unbind(1)
        )
        grid = torch.stack([2 * x / crops.shape[2], 2 * y / crops.shape[1]], -1)
        warped = F.grid_sample(crops[:count, None].float(), grid, "bicubic", align_corners=False)
        return torch.cat([warped[:, 0].clamp(0, 255), plain])

    def inputs(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Each cell's pixels as channels (crops, channels, rows, columns), and where there is ink."""
        cells = F.pixel_unshuffle(crops[:, None] / INK, _CELL)
        return cells, (cells.amax(1, keepdim=True) >= 1).float()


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
