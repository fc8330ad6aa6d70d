"""SherlockNet's pretrained model: the energy operator and a backbone. Each stage can be called alone."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scribal.formats import Documents
from scribal.formats.image import read_page
from scribal.hardware import mixed_precision
from scribal.methods.sherlock.energy import EnergyOperator
from scribal.pages.backbones import build_backbone
from scribal.pages.ink import ink_map, plain_ink_map, with_dark_ink
from scribal.pages.patches import cut, framed, spread_points
from scribal.pages.scale import rescaled

_PATCHES_AT_ONCE = 256


class PageEncoder(nn.Module):
    kind = "page"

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

    def read(self, path: Path | str) -> np.ndarray:
        return self.prepare(read_page(path))

    def prepare(self, page: np.ndarray) -> np.ndarray:
        """A scan at the scale that the model works at. It should have the resolution of the training scans."""
        return with_dark_ink(rescaled(page, self.scale))

    def frame(self, page: np.ndarray) -> np.ndarray:
        """The page's ink map, cropped to its ink with a margin for patches."""
        return framed(ink_map(page) if self.operator else plain_ink_map(page), self.patch_size)

    def energy(self, ink: Tensor) -> Tensor:
        """(..., height, width) in [0, 1] -> the same shape."""
        return self.operator(ink) if self.operator else ink

    def forward(self, energy: Tensor) -> Tensor:
        """(..., size, size) -> (..., features)."""
        return run_backbone(self.backbone, energy)

    @torch.no_grad()
    def local_features(self, page: np.ndarray, count: int) -> Tensor:
        """(at most `count`, features), from patches spread over the page's ink, from its top to its bottom."""
        frame, device = self.frame(page), next(self.parameters()).device
        patches = torch.from_numpy(cut(frame, spread_points(frame, self.patch_size, count), self.patch_size)).to(device)
        # oneDNN builds a kernel for each batch size, so there are only a few.
        padded = F.pad(patches, (0, 0, 0, 0, 0, -len(patches) % 32))
        with mixed_precision(device):
            features = [self(self.energy(batch / 255)) for batch in padded.split(_PATCHES_AT_ONCE)]
        return torch.cat(features)[: len(patches)].float()

    def embed(self, documents: Documents) -> np.ndarray:
        """(documents, features): the mean over patches, of unit length."""
        means = [torch.cat([self.local_features(page, 512) for page in pages]).mean(0) for pages in documents]
        return F.normalize(torch.stack(means)).cpu().numpy()


def run_backbone(backbone: nn.Module, energy: Tensor) -> Tensor:
    """(..., size, size) -> (..., features)."""
    return backbone(energy.reshape(-1, 1, *energy.shape[-2:])).unflatten(0, energy.shape[:-2])
