"""Pages as SherlockNet's frozen encoder describes them, for its linear layers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import torch
from torch import Tensor

from datamodules.corpus import CorpusDataModule, CorpusPath
from scribal.corpora.manifest import Sample, evenly
from scribal.evaluation.label_check import likely_forgeries
from scribal.methods.sherlock.classifier import PageClassifier
from scribal.methods.sherlock.encoder import PageEncoder
from scribal.methods.sherlock.fitting import fit_heads, head_vectors

_MOST_HELD_OUT = 100  # documents; describing one costs more than all the training steps


@dataclass
class LabelledVectors:
    vectors: Tensor  # (n, both heads' dimensions)
    labels: Tensor  # (n,)


class PageVectorDataModule(CorpusDataModule[PageClassifier, LabelledVectors, tuple[Tensor, Tensor]]):
    """Batches of vectors (batch, both heads' dimensions), and their columns in the model's `labels`.

    Reading the training split fits the model's pooling and whitening, which the vectors come from. `forgery_filter`
    first sets aside the documents that look like another writer's, and lists them in `suspects`.
    """

    kind = "page"
    model_type = PageClassifier

    def __init__(
        self, path: CorpusPath = None, batch_size: int = 256, forgery_filter: bool = True, seed: int = 0
    ) -> None:
        super().__init__(path, "writer", batch_size, seed)
        self.forgery_filter = forgery_filter
        self.suspects: list[str] = []

    def default_model(self) -> PageClassifier:
        return PageClassifier(self.training_labels(), **PageEncoder.scale_settings(self.corpus))

    def read_split(self, split: str) -> LabelledVectors | None:
        documents, labels = self.labelled_documents(split)
        if not documents:
            return None
        if split != "train":
            rows = evenly(range(len(documents)), _MOST_HELD_OUT)
            return LabelledVectors(torch.cat([self.excerpt(documents[row]) for row in rows]), labels[rows])
        if self.forgery_filter:
            suspect = likely_forgeries(self.corpus, documents)
            self.suspects = [files[0].document for files in compress(documents, suspect)]
            documents, labels = list(compress(documents, ~suspect)), labels[~suspect]
        table = fit_heads(self.model, self.corpus, documents, labels)
        return LabelledVectors(table.flatten(0, 1), labels.repeat_interleave(table.shape[1]))

    def size(self, split: str) -> int:
        return len(self.source(split).labels)

    def draw(self, split: str, device: torch.device) -> tuple[Tensor, Tensor]:
        """All labels are drawn equally often."""
        source = self.source(split)
        source.vectors, source.labels = source.vectors.to(device), source.labels.to(device)
        counts = torch.zeros(len(self.model.labels), device=device)
        counts.index_add_(0, source.labels, torch.ones(len(source.labels), device=device))
        rows = torch.multinomial(1 / counts[source.labels], self.batch_size, replacement=True)
        return source.vectors[rows], source.labels[rows]

    def cut_excerpt(self, files: Sequence[Sample]) -> Tensor:
        """(1, both heads' dimensions): the whole document."""
        return head_vectors(self.model, self.corpus.document(files))
