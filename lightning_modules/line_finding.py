"""Trains the line finder: what each cell of a page is, and the middle, direction and height of its line."""

import torch
from torch import Tensor
from torch.nn import functional as F

from lightning_modules.base import Objective, Optimiser
from scribal.pages.scenes.targets import HANDWRITTEN, OTHER, PRINTED
from scribal.pages.segmentation.contrast import AXIS, CLASSES, CORE, DIRECTION, HEIGHT
from scribal.pages.segmentation.network import LineFinder


class LineFinding(Objective):
    def __init__(self, model: LineFinder | None = None, optimiser: Optimiser = Optimiser(4e-3, 0.02)) -> None:  # noqa: B008
        super().__init__((model or LineFinder()).to(memory_format=torch.channels_last), optimiser)  # type: ignore[call-overload]

    def uses_muon(self, name: str) -> bool:
        return "head" not in name and "down.0.0" not in name

    def measure(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        maps = self.model(batch["page"][:, None]).float().contiguous()
        classes, weights, angle = batch["classes"], batch["weights"], batch["angle"]
        on_lines = (classes != OTHER) * (0.3 + batch["core"])
        on_lines = on_lines / on_lines.sum().clamp_min(1)

        def miss(vectors: Tensor, angle: Tensor) -> Tensor:
            return (vectors[:, 0] - angle.cos()).square() + (vectors[:, 1] - angle.sin()).square()

        core = F.binary_cross_entropy_with_logits(maps[:, CORE], batch["core"], reduction="none")
        lead = maps[:, HANDWRITTEN] - maps[:, PRINTED]  # counted twice, since line outlines dominate `classes`
        kind = F.binary_cross_entropy_with_logits(lead, (classes == HANDWRITTEN).float(), reduction="none")
        losses = {
            "kind": 0.8 * (kind * on_lines).sum(),
            "classes": (F.cross_entropy(maps[:, CLASSES], classes, reduction="none") * weights).mean(),
            "core": 1.5 * (core * weights).mean(),
            "direction": 0.4 * (miss(maps[:, DIRECTION], angle) * on_lines).sum(),
            "axis": 0.15 * ((miss(maps[:, AXIS], 2 * angle) + 0.01).sqrt() * on_lines).sum(),
            "height": 0.3 * ((maps[:, HEIGHT] - batch["height"]).abs() * on_lines).sum(),
        }
        found, wanted = maps[:, CLASSES].max(1).indices == HANDWRITTEN, classes == HANDWRITTEN
        overlap = (found & wanted).sum() / (found | wanted).sum().clamp_min(1)
        return {"loss": torch.stack(list(losses.values())).sum(), "handwriting_iou": overlap, **losses}
