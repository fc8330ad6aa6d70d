"""What `page_embedding` reads: crops of about a word, from clean ink."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from torch.nn import functional as F

from scribal.corpora.document import Part, as_page
from scribal.encoding.features import LocalFeatures
from scribal.encoding.layers import CovariancePooling, MeanPooling
from scribal.methods.embedding.outline_patches import PIXELS, outline_patches
from scribal.methods.embedding.streams import FrontEndFeatures, Pooling
from scribal.methods.embedding.word_shape import CELLS, word_shape
from scribal.pages.ink import INK, stroke_width
from scribal.pages.outline_features import FEATURES, WRITING_SIZE, outline_sift
from scribal.pages.placed import PlacedInk
from scribal.pages.rescans import with_pen
from scribal.pages.scale import rescaled
from scribal.pages.writing_size import MOST_ENLARGEMENT, found_ink, placed_ink, writing_size

HEIGHT, WIDTH = 72, 120
_MARGIN = 8  # pixels around a training crop, for warping
CELL = 6  # pixels square that the network reads as one place
_MOST_CROPS = 96  # for each file
_WIDEST_STROKE = 6
_LONGEST_WORD = 2.5 * WIDTH
_SIZE_TOLERANCE = 1.6  # writers' sizes seldom differ more from the usual, so the scan's resolution must
_USUAL_SPREAD = 0.22  # of the logarithm of a corpus's sizes and strokes; beyond it, the domain weight falls quickly
_WEIGHT_IF_REDUCED = 0.4  # a finer scan that was reduced to fit; an enlarged one stays blurred


def typical_sizes(pages: Iterable[np.ndarray]) -> list[float]:
    """The `size` and `stroke` of `PageCrops`."""
    sizes = np.array([(writing_size([found_ink(page, _WIDEST_STROKE)]), stroke_width(page)) for page in pages], float)
    sizes = sizes[~np.isnan(sizes).any(1)]
    return np.median(sizes, 0).round(2).tolist() if len(sizes) else [PageCrops.size, PageCrops.stroke]


def are_single_words(pages: Iterable[np.ndarray]) -> bool:
    """Whether most of these pages, at the working scale, have ink no longer than a word."""
    return bool(np.median([max(placed_ink(page, _WIDEST_STROKE).ink.shape) for page in pages]) <= _LONGEST_WORD)


@dataclass(frozen=True)
class PageCrops:
    """The size of writing tells writers apart, so it is kept, unless it is far from the corpus's typical `size`."""

    size: float = WRITING_SIZE
    stroke: float = 3.3  # the typical width
    single_words: bool = field(default=False, repr=False)  # the corpus has a file for each word; tracks are the same

    channels, kernel = CELL**2, (3, 3)
    stages = ((64, 1, (1,)), (128, 2, (1,)))
    training_shape, crops_per_line = (HEIGHT + 2 * _MARGIN, WIDTH + 2 * _MARGIN), 24

    def poolings(self) -> dict[str, Pooling | None]:
        """New ones, for the hand-crafted streams."""
        return {
            "rootsift": CovariancePooling(FEATURES),
            "scaled_rootsift": CovariancePooling(FEATURES),
            "outline": CovariancePooling(PIXELS),
            "word_shape": MeanPooling(CELLS) if self.single_words else None,
        }

    def track(self, page: np.ndarray) -> np.ndarray:
        return _padded(self._ink(page)[0].ink, _MARGIN)

    def corners(self, track: np.ndarray) -> np.ndarray:
        """Where training may cut the track."""
        return _inked_corners(track, self.training_shape, (3, 3))

    def extract(self, page: np.ndarray, scale: float = 1.0) -> FrontEndFeatures:
        """Crops that overlap by half, from left to right, RootSIFT as written and at one size, and outline patches.

        The page has been resized by `scale`; positions are those on the original.
        """
        placed, size, factor = self._ink(page)
        placed = PlacedInk(placed.ink, placed.scale * scale, (placed.origin[0] / scale, placed.origin[1] / scale))
        as_written = LocalFeatures.on_page(*outline_sift(placed))
        scaled = LocalFeatures.on_page(*outline_sift(placed.rescaled(min(MOST_ENLARGEMENT, WRITING_SIZE / size))))

        padded = _padded(placed.ink, 0)
        corners = _inked_corners(padded, (HEIGHT, WIDTH), (HEIGHT // 2, WIDTH // 2))
        corners = corners[np.linspace(0, len(corners) - 1, min(len(corners), _MOST_CROPS)).astype(int)]
        images = sliding_window_view(padded, (HEIGHT, WIDTH))[corners[:, 0], corners[:, 1]]
        padding = (np.array(padded.shape) - placed.ink.shape) / 2
        middles = (corners + np.array([HEIGHT, WIDTH]) / 2 - padding).clip(1, np.array(placed.ink.shape) - 2)
        crops = LocalFeatures.on_page(images, placed.in_scan(middles[:, ::-1]), scaled.amount)

        outline = LocalFeatures.on_page(*outline_patches(placed))
        handcrafted = {"rootsift": as_written, "scaled_rootsift": scaled, "outline": outline}
        if self.single_words:  # one for each crop, so that any region of the word has it
            handcrafted["word_shape"] = replace(crops, values=np.tile(word_shape(placed.ink), (len(crops), 1)))
        return FrontEndFeatures(crops, handcrafted, self._domain_weight(page, size, factor))

    def from_other_device(self, part: Part, rng: np.random.Generator) -> Part:
        """At another resolution or from another pen."""
        page = as_page(part)
        if rng.random() < 0.25:
            return with_pen(page, float(rng.choice([0.6, 1.4])))
        return rescaled(page, rng.uniform(0.45, 0.85) if rng.random() < 2 / 3 else rng.uniform(1.15, 1.6))

    def _ink(self, page: np.ndarray) -> tuple[PlacedInk, float, float]:
        """The ink map, the size of its writing, and the factor that the page was resized by."""
        placed = placed_ink(page, _WIDEST_STROKE)
        measured = float(np.nan_to_num(writing_size([(placed.ink, placed.scale)]), nan=self.size))
        size = measured if 1 / _SIZE_TOLERANCE < measured / self.size < _SIZE_TOLERANCE else self.size
        return placed.rescaled(min(MOST_ENLARGEMENT, size / measured / placed.scale)), size, size / measured

    def _domain_weight(self, page: np.ndarray, size: float, factor: float) -> float:
        """From 0 to 1: how like the training scans this one is. Another resolution changes size and strokes alike."""
        if factor < 1:
            return _WEIGHT_IF_REDUCED
        resolution = np.log(size / factor / self.size * (stroke_width(page) or self.stroke) / self.stroke) / 2
        return float(1 / (1 + (resolution / _USUAL_SPREAD) ** 4))

    def augment(self, crops: Tensor, strength: float, _rng: np.random.Generator) -> Tensor:
        """Most are sheared, resized and bent a little. The rest stay as sharp as the crops that are scored."""
        count = int(0.7 * len(crops)) if strength else 0
        plain = self.unchanged(crops[count:]).float()
        return torch.cat([_warped(crops[:count], strength), plain]) if count else plain

    def unchanged(self, crops: Tensor) -> Tensor:
        """Training crops in the shape of those that are scored."""
        return crops[:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN]

    def inputs(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Each cell's pixels as channels (crops, channels, rows, columns), and where there is ink."""
        cells = F.pixel_unshuffle(crops[:, None] / INK, CELL)
        return cells, (cells.amax(1, keepdim=True) >= 1).float()


def _warped(crops: Tensor, strength: float) -> Tensor:
    """(n, HEIGHT, WIDTH), each under a random affine map and a smooth random displacement."""
    count, device = len(crops), crops.device
    shear = strength * torch.randn(count, 2, 2, device=device)
    zoom = strength * torch.randn(count, 1, 1, device=device)
    bends = strength * torch.randn(count, 2, 3, 5, device=device)  # x and y on a coarse grid
    affine = (torch.eye(2, device=device) + 0.03 * shear) * (0.04 * zoom).exp()

    rows = torch.arange(HEIGHT, device=device) - (HEIGHT - 1) / 2
    columns = torch.arange(WIDTH, device=device) - (WIDTH - 1) / 2
    from_centre = torch.stack(torch.meshgrid(columns, rows, indexing="xy"))
    places = (affine[..., None, None] * from_centre).sum(2)
    x, y = (places + F.interpolate(1.5 * bends, (HEIGHT, WIDTH), mode="bilinear")).unbind(1)
    grid = torch.stack([2 * x / crops.shape[2], 2 * y / crops.shape[1]], -1)
    mode = "bilinear" if device.type == "mps" else "bicubic"  # which Apple's GPUs lack
    return F.grid_sample(crops[:, None].float(), grid, mode, align_corners=False)[:, 0].clamp(0, 255)


def _padded(ink: np.ndarray, margin: int) -> np.ndarray:
    """A crop may stick out of the ink by a quarter, and has some play even around a small word."""
    crop, shape = np.array([HEIGHT, WIDTH]), np.array(ink.shape)
    extra = np.maximum(crop // 2, crop + crop // 4 - shape) // 2 + margin
    return np.pad(ink, np.column_stack([extra, extra]))


def _inked_corners(padded: np.ndarray, shape: tuple[int, int], steps: tuple[int, int]) -> np.ndarray:
    """(n, 2) on a grid, column by column, less the crops that have little ink in their middle half."""
    height, width = shape
    rows = _grid(padded.shape[0] - height, steps[0])
    columns = _grid(padded.shape[1] - width, steps[1])
    top, bottom = rows + height // 4, rows + height - height // 4
    left, right = columns[:, None] + width // 4, columns[:, None] + width - width // 4
    sums = cv2.integral((padded >= INK).view(np.uint8))
    inked = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    column, row = np.nonzero(inked >= 0.25 * np.quantile(inked[inked > 0], 0.9) if inked.any() else inked == 0)
    return np.column_stack([rows[row], columns[column]])


def _grid(last: int, step: int) -> np.ndarray:
    """From 0 to `last`, both included, at most `step` apart."""
    return np.linspace(0, last, last // step + 2).astype(int)
