"""Fine-tuning on labels (POSM section 5). Voting over a document belongs to the model, not to training."""

from typing import Any

from torch import Tensor
from torch.nn import functional as F

from lightning_modules.base import Objective, Optimiser


class Classification(Objective):
    def __init__(self, model: Any, optimiser: Optimiser, label_smoothing: float = 0.0) -> None:
        super().__init__(model, optimiser)
        self.label_smoothing = label_smoothing

    def measure(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        inputs, labels = batch
        logits = self.model(inputs)
        return {
            "loss": F.cross_entropy(logits, labels, label_smoothing=self.label_smoothing),
            "accuracy": (logits.argmax(1) == labels).float().mean(),
        }
