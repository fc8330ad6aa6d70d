"""Windows of pen points for POSM: masked for pretraining, labelled for fine-tuning."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from datamodules.corpus import CorpusDataModule, CorpusPath
from scribal.corpora.manifest import Sample
from scribal.methods.posm.masking import Masking
from scribal.methods.posm.networks import Classifier, Reconstructor, WindowNetwork
from scribal.methods.posm.windows import Windows

_EXCERPT_WINDOWS, _FEWEST_EXCERPT_CHAINS = 48, 8  # from each document, for validation


class _WindowDataModule[Network: WindowNetwork, Source](CorpusDataModule[Network, Source, tuple[Tensor, Tensor]]):
    kind = "pen"

    def windows(self, documents: Sequence[Sequence[Sample]], shift: int) -> Windows:
        model, read = self.model, self.corpus.read
        return model.windows(([model.prepare(read(file)) for file in files] for files in documents), shift)

    def cut_excerpt(self, files: Sequence[Sample]) -> Tensor:
        """(chains, chain, window, features)."""
        windows = self.windows([files], shift=1)
        count = max(_FEWEST_EXCERPT_CHAINS, _EXCERPT_WINDOWS // windows.chain)
        positions = torch.linspace(0, windows.total - 1, count).long()
        return windows.cut(torch.zeros_like(positions), positions)


class StrokeWindowDataModule(_WindowDataModule[Reconstructor, Windows]):
    """Batches of windows (batch, window, features) in [0, 1], and which of their values to hide (POSM section 3.1).

    Windows start every `shift` points (s_posm), and each comes `views` times under different masks (m_views).
    """

    model_type = Reconstructor

    def __init__(
        self,
        path: CorpusPath = None,
        batch_size: int = 256,
        shift: int = 4,
        views: int = 3,
        mask_fraction: float = 0.3,
        mask_probability: float = 0.75,
        seed: int = 0,
    ) -> None:
        super().__init__(path, None, batch_size, seed)
        self.shift, self.views, self.masking = shift, views, Masking(mask_fraction, mask_probability)

    def default_model(self) -> Reconstructor:
        return Reconstructor()

    def read_split(self, split: str) -> Windows:
        return self.windows(self.corpus.documents(split), self.shift)

    def size(self, split: str) -> int:
        return self.source(split).total * self.views

    def draw(self, split: str, device: torch.device) -> tuple[Tensor, Tensor]:
        chains, _ = self.source(split).on(device).draw(-(-self.batch_size // self.views))
        windows = chains[:, 0].repeat(self.views, 1, 1)[: self.batch_size]
        return windows, self.masking(windows)


@dataclass
class LabelledWindows:
    windows: Windows
    labels: Tensor  # (documents,)
    weights: Tensor  # (documents,): how often each is drawn


class LabelledWindowDataModule(_WindowDataModule[Classifier, LabelledWindows]):
    """Batches of chains (batch, chain, window, features), and their columns in the model's `labels` (POSM section 5).

    Chains start every `shift` points (s_train). Labels are drawn equally often: voting would multiply any prior.
    """

    model_type = Classifier

    def __init__(
        self, path: CorpusPath = None, task: str = "writer", batch_size: int = 256, shift: int = 1, seed: int = 0
    ) -> None:
        super().__init__(path, task, batch_size, seed)
        self.shift = shift

    def default_model(self) -> Classifier:
        return Classifier(self.training_labels())

    def read_split(self, split: str) -> LabelledWindows | None:
        documents, labels = self.labelled_documents(split)
        if not documents:
            return None
        windows = self.windows(documents, self.shift)
        chains_by_label = labels.bincount(windows.counts.float())
        return LabelledWindows(windows, labels, windows.counts / chains_by_label[labels])

    def size(self, split: str) -> int:
        windows = self.source(split).windows
        return -(-windows.total // windows.chain)

    def draw(self, split: str, device: torch.device) -> tuple[Tensor, Tensor]:
        source = self.source(split)
        source.labels, source.weights = source.labels.to(device), source.weights.to(device)
        chains, documents = source.windows.on(device).draw(self.batch_size, source.weights)
        return chains, source.labels[documents]
