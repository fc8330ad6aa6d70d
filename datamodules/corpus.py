"""What the DataModules share: a corpus opened from a path, and the model whose inputs are cut from it."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import torch
from torch import Tensor

from datamodules.seeded import Batches, SeededDataModule
from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import Sample
from scribal.corpora.opening import open_corpus
from scribal.errors import ScribalError
from scribal.formats import Kind
from scribal.methods.network import NetworkMethod

CorpusPath = str | Path | Corpus | None  # a folder or manifest, a corpus that is open, or None for synthetic writers


class CorpusDataModule[Model: NetworkMethod, Source, Batch](SeededDataModule[Batch]):
    """The shape of the inputs belongs to the model, so the batches suit the `model` of whichever module is trained.

    With a LightningModule that has no such model, or with none, they suit `default_model`. `Source` is what a split's
    batches are drawn from.
    """

    kind: ClassVar[Kind]
    model_type: type[Model]

    def __init__(self, path: CorpusPath, task: str | None, batch_size: int, seed: int) -> None:
        super().__init__(batch_size, seed)
        self.path, self.task = path, task  # the task is the label to learn; None in pretraining
        self._model: Model | None = None
        self._sources: dict[str, Source | None] = {}
        self._excerpts: dict[str, Tensor] = {}

    def default_model(self) -> Model:
        raise NotImplementedError

    def read_split(self, split: str) -> Source | None:
        """None if the split has nothing that a loss can be computed on."""
        raise NotImplementedError

    def cut_excerpt(self, files: Sequence[Sample]) -> Tensor:
        """A few of the model's inputs, spread over one document."""
        raise NotImplementedError

    @cached_property
    def corpus(self) -> Corpus:
        if isinstance(self.path, Corpus):
            return self.path
        return open_corpus(self.path, self.kind, self.task)

    @property
    def model(self) -> Model:
        self._follow_module()
        if self._model is None:
            self._model = self.default_model()
        return self._model

    def use_model(self, model: Model) -> None:
        """Make batches for this model from now on."""
        self._model, self._sources, self._excerpts = model, {}, {}

    def source(self, split: str) -> Source:
        found = self._source_or_none(split)
        if found is None:
            raise ScribalError(f"{type(self).__name__} has nothing in the {split} split. Give more documents.")
        return found

    def has(self, split: str) -> bool:
        return self._source_or_none(split) is not None

    def training_labels(self) -> list[str]:
        """The writers, genders or hands of the training split."""
        return sorted({getattr(sample, self.task or "writer") for sample in self.corpus.split("train")} - {""})

    def labelled_documents(self, split: str) -> tuple[list[list[Sample]], Tensor]:
        """The split's documents whose label the model knows, and each one's column in its `labels`."""
        task, column = self.task or "writer", {label: index for index, label in enumerate(self.model.labels)}
        documents = [files for files in self.corpus.documents(split) if getattr(files[0], task) in column]
        return documents, torch.tensor([column[getattr(files[0], task)] for files in documents])

    def excerpt(self, files: Sequence[Sample]) -> Tensor:
        """`cut_excerpt`, kept for the next validation, which thus reads no file."""
        name = files[0].document
        if name not in self._excerpts:
            self._excerpts[name] = self.cut_excerpt(files)
        return self._excerpts[name]

    def batch(self, split: str, step: int = 0, index: int = 0) -> Batch:
        self.source(split)  # before the seeding, since building a default model draws random numbers
        return super().batch(split, step, index)

    def held_out_batches(self, split: str) -> Iterable[Batch | None]:
        """Unseen writers give a classifier no loss. One empty batch, None, still lets it score their documents."""
        if self.has(split):
            return super().held_out_batches(split)
        return Batches(1 if self.corpus.split(split) else 0, lambda _: None)

    def predict_dataloader(self) -> Iterable[Sequence[Sequence[Sample]]]:
        """The test documents, or all if there are none, shared out among the ranks."""
        documents = self.corpus.documents("test") or self.corpus.documents("train", "val", "enroll")
        own, size = documents[self.rank :: self.ranks], self.model.documents_at_once
        return Batches(-(-len(own) // size), lambda index: own[index * size : (index + 1) * size])

    def _follow_module(self) -> None:
        theirs = getattr(self.trainer and self.trainer.lightning_module, "model", None)
        if theirs is self._model or not isinstance(theirs, NetworkMethod):
            return
        if not isinstance(theirs, self.model_type):
            raise ScribalError(f"{type(self).__name__} has no batches for {theirs.name}. Use that method's DataModule.")
        self.use_model(theirs)

    def _source_or_none(self, split: str) -> Source | None:
        self._follow_module()
        if split not in self._sources:
            self._sources[split] = self.read_split(split) if self.corpus.split(split) else None
        return self._sources[split]
