"""The training of `hybrid_strokes`."""

from typing import Any

from torch import Tensor
from torch.nn import functional as F

from datamodules.corpus import CorpusDataModule
from datamodules.pen_runs import PenRunDataModule
from lightning_modules.base import Objective
from scribal.errors import ScribalError
from scribal.methods.hybrid_strokes import HybridStrokes


class HybridStrokeClassification(Objective[HybridStrokes]):
    """Cross-entropy on single runs from a `PenRunDataModule`."""

    gradient_clip = 1.0

    def __init__(
        self,
        units: int = 128,
        length: int = 100,
        shift: int = 100,
        learning_rate: float = 1e-2,
        weight_decay: float = 0.01,
        warmup: float = 0.05,
    ) -> None:
        super().__init__(learning_rate, weight_decay, warmup)
        self.save_hyperparameters()
        self._design: dict[str, Any] = {"units": units, "length": length, "shift": shift}

    def settings_from(self, data: CorpusDataModule) -> dict[str, Any]:
        if not isinstance(data, PenRunDataModule):
            raise ScribalError(f"{type(data).__name__} has no batches for hybrid_strokes. Use PenRunDataModule.")
        return {"labels": data.training_labels(), "step": data.usual_step()}

    def adapt(self, **settings: Any) -> None:
        self.model = HybridStrokes(**(self._design | settings))

    def compute_loss(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        runs, labels = batch
        logits = self.model(runs)
        return {"loss": F.cross_entropy(logits, labels), "accuracy": (logits.argmax(1) == labels).float().mean()}

    def input_vectors(self, inputs: Tensor) -> Tensor:
        return self.model.run_vectors(inputs)

    def input_votes(self, inputs: Tensor) -> Tensor:
        return self.model(inputs).softmax(1)
