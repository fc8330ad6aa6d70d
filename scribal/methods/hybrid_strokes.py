"""`hybrid_strokes`: a BLSTM names the writer of short runs of pen movement, and the runs vote (after Zhang, 2017)."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from scribal.corpora.document import Document, Part, as_ink
from scribal.encoding.embeddings import MAIN_HEAD
from scribal.encoding.features import LocalFeatures
from scribal.encoding.vectors import unit
from scribal.hardware import mixed_precision
from scribal.methods.base import Encoded
from scribal.methods.network import NetworkMethod
from scribal.pen.point_features import POINTS_PER_WORD

_FORGET_BIAS = 5.0  # the paper's: at first the cells forget nothing
_RUNS_AT_ONCE = 256


class HybridStrokes(NetworkMethod[LocalFeatures]):
    """A run is `length` steps, in the air or on the paper. Voting runs start every `shift` steps.

    `step` is the training corpus's usual distance between two points. A local feature is a run's vector and votes.
    """

    name = "hybrid_strokes"
    kind = "pen"
    classifies = True
    separable = True
    limits: ClassVar = {"units": (1, 4096), "length": (2, 1000), "shift": (1, 10**6), "step": (1e-30, 1e30)}

    def __init__(
        self, labels: Sequence[str], units: int = 128, length: int = 100, shift: int = 100, step: float = 1.0
    ) -> None:
        super().__init__()
        self.labels, self.units, self.length, self.shift, self.step = list(labels), units, length, shift, step
        self.settings = {"labels": self.labels, "units": units, "length": length, "shift": shift, "step": step}
        self.lstm = nn.LSTM(3, units, batch_first=True, bidirectional=True)
        for name, weights in self.lstm.named_parameters():
            if name.startswith("bias_ih"):
                weights.data[units : 2 * units] = _FORGET_BIAS
            elif name.startswith("weight_ih"):  # PyTorch's default suits as many inputs as units, not three
                nn.init.uniform_(weights, -0.5, 0.5)
        self.encoder = nn.BatchNorm1d(units)
        if labels:
            self.output = nn.Linear(units, len(labels))

    def prepare(self, part: Part) -> np.ndarray:
        """(steps, 3): the move along x and y, and 1 if it stays within a stroke. A short file is repeated."""
        ink = as_ink(part)
        moves = np.diff(ink.xy, axis=0, prepend=ink.xy[:1]) / self.step
        steps = np.column_stack([np.arcsinh(moves), ~ink.starts_stroke]).astype(np.float32)  # long jumps are softened
        return np.resize(steps, (max(len(steps), self.length), 3))

    def runs(self, steps: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """(count, length, 3), spread evenly over some prepared steps, and where each starts."""
        firsts = np.linspace(0, len(steps) - self.length, count).astype(int)
        return steps[firsts[:, None] + np.arange(self.length)], firsts

    def run_vectors(self, runs: Tensor) -> Tensor:
        """(batch, length, 3) -> (batch, units): the sum of both directions' last states, standardised."""
        _, (last_states, _) = self.lstm(runs)
        return self.encoder(last_states.sum(0).float())

    def forward(self, runs: Tensor) -> Tensor:
        """Logits (batch, labels)."""
        return self.output(self.run_vectors(runs)).float()

    @torch.no_grad()
    def extract(self, documents: Sequence[Document]) -> list[LocalFeatures]:
        inks = [as_ink(part) for document in documents for part in document.parts]
        cuts = [self.runs(steps, -(-(len(steps) - self.length) // self.shift) + 1) for steps in map(self.prepare, inks)]
        batches = self.tensor(np.concatenate([runs for runs, _ in cuts])).split(_RUNS_AT_ONCE)
        values = torch.cat([self._vectors_and_votes(batch) for batch in batches]).cpu().numpy()
        by_file = np.split(values, np.cumsum([len(runs) for runs, _ in cuts])[:-1])
        files = (
            LocalFeatures.along([ink], own, firsts + self.length // 2, len(ink.xy) / POINTS_PER_WORD)
            for ink, own, (_, firsts) in zip(inks, by_file, cuts, strict=True)
        )
        return [LocalFeatures.joined([next(files) for _ in document.parts]) for document in documents]

    def encode(self, features: Sequence[LocalFeatures]) -> Encoded:
        means = np.stack([own.values.sum(0) / max(len(own), 1) for own in features])
        vectors, votes = np.split(means, [self.units], axis=1)
        return Encoded(unit(vectors), {MAIN_HEAD: votes} if self.labels else {})

    def _vectors_and_votes(self, runs: Tensor) -> Tensor:
        with mixed_precision(self.device):
            vectors = self.run_vectors(runs)
        return torch.cat([vectors, self.output(vectors).softmax(1)], 1) if self.labels else vectors
