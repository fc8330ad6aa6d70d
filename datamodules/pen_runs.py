"""Random runs of pen movement, for `hybrid_strokes`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from datamodules.corpus import CorpusDataModule, CorpusPath
from scribal.corpora.document import as_ink
from scribal.corpora.manifest import Sample, evenly
from scribal.methods.hybrid_strokes import HybridStrokes

_EXCERPT_RUNS = 8  # from each document, for validation
_FILES_FOR_STEP = 200


@dataclass(frozen=True)
class LabelledSteps:
    steps: Tensor  # (steps, 3) of all the documents, end to end
    firsts: Tensor  # (documents,)
    choices: Tensor  # (documents,): how many places a run can start at
    labels: Tensor  # (documents,)


class PenRunDataModule(CorpusDataModule[HybridStrokes, LabelledSteps, tuple[Tensor, Tensor]]):
    """Batches of runs (batch, length, 3) and their columns in the model's `labels`, which are drawn equally often."""

    kind = "pen"
    model_type = HybridStrokes

    def __init__(self, path: CorpusPath = None, batch_size: int = 128, seed: int = 0) -> None:
        super().__init__(path, "writer", batch_size, seed)

    def default_model(self) -> HybridStrokes:
        return HybridStrokes(self.training_labels(), step=self.usual_step())

    def usual_step(self) -> float:
        """The median distance that the pen moves between two points of the training split."""
        inks = [as_ink(self.corpus.read(file)) for file in evenly(self.corpus.split("train"), _FILES_FOR_STEP)]
        steps = np.concatenate([np.hypot(*np.diff(ink.xy, axis=0).T) for ink in inks])
        return float(np.median(steps[steps > 0])) if steps.any() else 1.0

    def read_split(self, split: str) -> LabelledSteps | None:
        documents, labels = self.labelled_documents(split)
        if not documents:
            return None
        steps = [self._steps(files) for files in documents]
        lengths = torch.tensor([len(own) for own in steps])
        firsts, choices = lengths.cumsum(0) - lengths, lengths - self.model.length + 1
        return LabelledSteps(torch.from_numpy(np.concatenate(steps)), firsts, choices, labels)

    def size(self, split: str) -> int:
        return len(self.source(split).steps) // self.model.length

    def draw(self, split: str, device: torch.device) -> tuple[Tensor, Tensor]:
        source = self.source(split)
        weights = source.choices / source.labels.bincount(source.choices.float())[source.labels]
        documents = torch.multinomial(weights, self.batch_size, replacement=True)
        starts = source.firsts[documents] + torch.randint(1 << 40, documents.shape) % source.choices[documents]
        runs = source.steps[starts[:, None] + torch.arange(self.model.length)]
        return runs.to(device), source.labels[documents].to(device)

    def cut_excerpt(self, files: Sequence[Sample]) -> Tensor:
        return torch.from_numpy(self.model.runs(self._steps(files), _EXCERPT_RUNS)[0])

    def _steps(self, files: Sequence[Sample]) -> np.ndarray:
        return np.concatenate([self.model.prepare(self.corpus.read(file)) for file in files])
