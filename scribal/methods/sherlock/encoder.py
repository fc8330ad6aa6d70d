"""SherlockNet's pretrained model: the energy operator and a backbone. Each stage can be called alone."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scribal.corpora.corpus import Corpus
from scribal.corpora.document import Document, Part, as_page
from scribal.corpora.opening import corpus_scale
from scribal.encoding.features import LocalFeatures
from scribal.encoding.vectors import unit
from scribal.hardware import mixed_precision
from scribal.methods.base import Encoded
from scribal.methods.measuring import measured_parts
from scribal.methods.network import NetworkMethod
from scribal.methods.sherlock.energy import EnergyOperator
from scribal.methods.sherlock.sizing import page_scale, typical_size
from scribal.pages.backbones import build_backbone
from scribal.pages.ink import ink_map, plain_ink_map, with_dark_ink
from scribal.pages.patches import OUTLINE_PER_WORD, cut, on_outline, spread_points
from scribal.pages.placed import PlacedInk
from scribal.pages.scale import rescaled

STROKE_PIXELS = 2.3  # the width of a corpus's strokes at the working scale, where a patch holds about a letter
_PATCHES_AT_ONCE = 256
_PATCHES_FOR_MEAN = 512  # from each page


class PageEncoder(NetworkMethod[LocalFeatures]):
    """A document's vector is the mean of its patches' features.

    `energy_operator` is the learnt part of the pre-processing and `cleaning` the fixed part; unset, it follows the
    learnt one. Each page is resized so that its strokes are `writing_size` pixels apart or, without that, by `scale`.
    """

    name = "sherlock_pretrain"
    kind = "page"
    separable = True
    documents_at_once = 4
    limits: ClassVar = {"scale": (0.001, 64), "patch_size": (16, 224), "writing_size": (1, 1000)}

    def __init__(
        self,
        backbone: str = "conv4",
        patch_size: int = 32,
        energy_operator: bool = True,
        scale: float = 1.0,
        cleaning: bool | None = None,
        writing_size: float | None = None,
    ) -> None:
        super().__init__()
        self.settings = {
            "backbone": backbone,
            "patch_size": patch_size,
            "energy_operator": energy_operator,
            "scale": scale,
            "cleaning": energy_operator if cleaning is None else cleaning,
            "writing_size": writing_size,
        }
        self.patch_size = patch_size
        self.operator = EnergyOperator() if energy_operator else None
        self.backbone, self.features = build_backbone(backbone, patch_size)

    @staticmethod
    def scale_settings(
        corpus: Corpus, scale: float | None = None, rescale: bool = True, trained_size: float | None = None
    ) -> dict[str, Any]:
        """`scale` and `writing_size` for a corpus. `trained_size` is that of a backbone which is trained already."""
        size = typical_size(as_page(part) for part in measured_parts(corpus)) if rescale else None
        if size and trained_size and not scale:
            return {"scale": round(trained_size / size, 4), "writing_size": trained_size}
        scale = scale or corpus_scale(corpus, STROKE_PIXELS)
        return {"scale": scale, "writing_size": size and round(scale * size, 2)}

    def load_hub_weights(self) -> None:
        """Downloads timm's weights for the backbone."""
        self.backbone = build_backbone(self.settings["backbone"], self.patch_size, hub_weights=True)[0]

    def prepare(self, part: Part) -> np.ndarray:
        """A scan at the scale that the model works at."""
        return self._resized(part)[0]

    def frame(self, part: Part) -> np.ndarray:
        """A scan's ink map at that scale, cropped to its ink with a margin for patches."""
        return self._placed_frame(part).ink

    @property
    def frame_variant(self) -> str:
        """All that a frame depends on beside its scan, for caches."""
        return f"frames {[self.settings[name] for name in ('scale', 'writing_size', 'patch_size', 'cleaning')]}"

    def _resized(self, part: Part) -> tuple[np.ndarray, float]:
        page, scale, size = as_page(part), self.settings["scale"], self.settings["writing_size"]
        if size:
            scale = page_scale(page, size, usual=scale)
        return with_dark_ink(rescaled(page, scale)), scale

    def _placed_frame(self, part: Part) -> PlacedInk:
        page, scale = self._resized(part)
        ink = ink_map(page) if self.settings["cleaning"] else plain_ink_map(page)
        return PlacedInk(ink, scale).framed(self.patch_size)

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
        return LocalFeatures.joined([self._page_features(part, count) for part in document.parts])

    def frame_features(self, frame: np.ndarray, count: int) -> Tensor:
        """(at most `count`, features): the same values, from a page's `frame`."""
        return self._features_at(frame, spread_points(frame, self.patch_size, count))

    def _page_features(self, part: Part, count: int) -> LocalFeatures:
        frame, size = self._placed_frame(part), self.patch_size
        corners = spread_points(frame.ink, size, count)
        values = self._features_at(frame.ink, corners).cpu().numpy()
        amount = np.count_nonzero(on_outline(frame.ink, size)) / OUTLINE_PER_WORD
        return LocalFeatures.on_page(values, frame.in_scan(corners[:, ::-1] + size // 2), amount)

    @torch.no_grad()
    def _features_at(self, frame: np.ndarray, corners: np.ndarray) -> Tensor:
        patches = self.tensor(cut(frame, corners, self.patch_size))
        # oneDNN builds a kernel for each batch size, so there are only a few.
        padded = F.pad(patches, (0, 0, 0, 0, 0, -len(patches) % 32))
        with mixed_precision(self.device):
            features = [self(self.energy(batch / 255)) for batch in padded.split(_PATCHES_AT_ONCE)]
        return torch.cat(features)[: len(patches)].float()


def run_backbone(backbone: nn.Module, energy: Tensor) -> Tensor:
    """(..., size, size) -> (..., features)."""
    return backbone(energy.reshape(-1, 1, *energy.shape[-2:])).unflatten(0, energy.shape[:-2])
