"""SherlockNet's pretrained model: the energy operator and a backbone. Each stage can be called alone."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scribal.corpora.document import Document, Part, as_page
from scribal.encoding.features import LocalFeatures
from scribal.encoding.vectors import unit
from scribal.hardware import mixed_precision
from scribal.methods.base import Encoded
from scribal.methods.network import NetworkMethod
from scribal.methods.sherlock.energy import EnergyOperator
from scribal.pages.backbones import build_backbone
from scribal.pages.ink import ink_map, plain_ink_map, with_dark_ink
from scribal.pages.patches import OUTLINE_PER_WORD, cut, on_outline, spread_points
from scribal.pages.placed import PlacedInk
from scribal.pages.scale import rescaled

_PATCHES_AT_ONCE = 256
_PATCHES_FOR_MEAN = 512  # from each page


class PageEncoder(NetworkMethod[LocalFeatures]):
    """A document's vector is the mean of its patches' features."""

    name = "sherlock_pretrain"
    kind = "page"
    separable = True
    documents_at_once = 4
    limits: ClassVar = {"scale": (0.001, 64), "patch_size": (16, 224)}

    def __init__(
        self, backbone: str = "conv4", patch_size: int = 32, energy_operator: bool = True, scale: float = 1.0
    ) -> None:
        super().__init__()
        self.settings = {
            "backbone": backbone,
            "patch_size": patch_size,
            "energy_operator": energy_operator,
            "scale": scale,
        }
        self.patch_size, self.scale = patch_size, scale
        self.operator = EnergyOperator() if energy_operator else None
        self.backbone, self.features = build_backbone(backbone, patch_size)

    def prepare(self, part: Part) -> np.ndarray:
        """A scan at the scale that the model works at. It should have the resolution of the training scans."""
        return with_dark_ink(rescaled(as_page(part), self.scale))

    def frame(self, page: np.ndarray) -> np.ndarray:
        """A prepared page's ink map, cropped to its ink with a margin for patches."""
        return self._placed_frame(page).ink

    def _placed_frame(self, page: np.ndarray) -> PlacedInk:
        return PlacedInk(ink_map(page) if self.operator else plain_ink_map(page), self.scale).framed(self.patch_size)

    def energy(self, ink: Tensor) -> Tensor:
        """(..., height, width) in [0, 1] -> the same shape."""
        return self.operator(ink) if self.operator else ink

    def forward(self, energy: Tensor) -> Tensor:
        """(..., size, size) -> (..., features)."""
        return run_backbone(self.backbone, energy)

    def extract(self, documents: Sequence[Document]) -> list[LocalFeatures]:
        return [self.patch_features(document, _PATCHES_FOR_MEAN) for document in documents]

    def encode(self, features: Sequence[LocalFeatures]) -> Encoded:
        return Encoded(unit(np.stack([own.values.sum(0) for own in features])))

    def patch_features(self, document: Document, count: int) -> LocalFeatures:
        """Of at most `count` patches a page, spread over its ink from top to bottom."""
        return LocalFeatures.joined([self._page_features(self.prepare(part), count) for part in document.parts])

    @torch.no_grad()
    def _page_features(self, page: np.ndarray, count: int) -> LocalFeatures:
        frame, size = self._placed_frame(page), self.patch_size
        corners = spread_points(frame.ink, size, count)
        patches = self.tensor(cut(frame.ink, corners, size))
        # oneDNN builds a kernel for each batch size, so there are only a few.
        padded = F.pad(patches, (0, 0, 0, 0, 0, -len(patches) % 32))
        with mixed_precision(self.device):
            features = [self(self.energy(batch / 255)) for batch in padded.split(_PATCHES_AT_ONCE)]
        values = torch.cat(features)[: len(patches)].float().cpu().numpy()
        amount = np.count_nonzero(on_outline(frame.ink, size)) / OUTLINE_PER_WORD
        return LocalFeatures.on_page(values, frame.in_scan(corners[:, ::-1] + size // 2), amount)


def run_backbone(backbone: nn.Module, energy: Tensor) -> Tensor:
    """(..., size, size) -> (..., features)."""
    return backbone(energy.reshape(-1, 1, *energy.shape[-2:])).unflatten(0, energy.shape[:-2])
