"""Random crops of pen files or pages, each with its class, for the embedding recipes."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from datamodules.corpus import CorpusDataModule, CorpusPath
from datamodules.crop_pool import RotatingPool, cut_evenly
from scribal.corpora.corpus import derived_arrays
from scribal.corpora.manifest import Sample, grouped
from scribal.errors import ScribalError
from scribal.methods.embedding.fusion import Embedder
from scribal.methods.embedding.page import PageEmbedder
from scribal.methods.embedding.pen import PenEmbedder

_EXCERPT_CROPS = 12  # from each document, for validation


class CropDataModule[Model: Embedder](CorpusDataModule[Model, RotatingPool, tuple[Tensor, Tensor]]):
    """Batches of crops and their classes. Classes are drawn equally often, and then one of their files.

    A class is a writer or, without `labels` and for files that have none, a document. `augment` is a strength.
    """

    def __init__(self, path: CorpusPath, batch_size: int, augment: float, labels: bool, seed: int) -> None:
        super().__init__(path, "writer", batch_size, seed)
        self.augment, self.labels = augment, labels

    @cached_property
    def classes(self) -> list[list[Sample]]:
        """The training files of each class."""
        classes = list(grouped(self.corpus.split("train"), self._class_of).values())
        if len(classes) < 2:
            raise ScribalError("Training tells writers or documents apart, so it needs at least two. Give more data.")
        return classes

    def default_model(self) -> Model:
        return self.model_type(**self.model_type.device_settings(self.corpus))

    def read_split(self, split: str) -> RotatingPool | None:
        by_class = grouped(self.corpus.split(split), self._class_of)
        names = [self._class_of(files[0]) for files in self.classes]
        groups = {label: by_class[name] for label, name in enumerate(names) if name in by_class}
        if not groups:
            return None
        files = [file for own in groups.values() for file in own]
        tracks = derived_arrays(self.corpus, files, self.model.track, self.model.track_variant)
        return RotatingPool(groups, tracks, self.model.crops.corners)

    def size(self, split: str) -> int:
        return self.source(split).crops_to_cover(self.model.crops.training_shape)

    def draw(self, split: str, device: torch.device) -> tuple[Tensor, Tensor]:
        pool, crops = self.source(split).at(self.step, self.batch_size, device), self.model.crops
        groups = torch.randint(len(pool), (self.batch_size,), device=device)
        files = pool.any_file(groups)
        cut = pool.cut(files, pool.any_corner(files), crops.training_shape)
        return crops.augment(cut, self.augment if split == "train" else 0, self.shared_rng), pool.labels[groups]

    def cut_excerpt(self, files: Sequence[Sample]) -> Tensor:
        crops, each = self.model.crops, -(-_EXCERPT_CROPS // len(files))
        tracks = [self._track(file) for file in files]
        cut = torch.cat([cut_evenly(track, crops.corners(track), crops.training_shape, each) for track in tracks])
        return crops.unchanged(cut)

    def _track(self, file: Sample) -> np.ndarray:
        if self.has(file.split) and file in self.source(file.split).files:
            return self.source(file.split).read(file)
        return self.model.track(self.corpus.read(file))

    def _class_of(self, sample: Sample) -> tuple[str, str]:
        return (sample.writer, "") if self.labels and sample.writer else ("", sample.document)


class PenCropDataModule(CropDataModule[PenEmbedder]):
    """Crops are (batch, points, 4): the move in x and y, the seconds that it took, and 1 where the pen was up."""

    kind = "pen"
    model_type = PenEmbedder

    def __init__(
        self, path: CorpusPath = None, batch_size: int = 96, augment: float = 1.5, labels: bool = True, seed: int = 0
    ) -> None:
        super().__init__(path, batch_size, augment, labels, seed)


class PageCropDataModule(CropDataModule[PageEmbedder]):
    """Crops are (batch, 72, 120) of an ink map, from 0 to 255."""

    kind = "page"
    model_type = PageEmbedder

    def __init__(
        self, path: CorpusPath = None, batch_size: int = 96, augment: float = 1.0, labels: bool = True, seed: int = 0
    ) -> None:
        super().__init__(path, batch_size, augment, labels, seed)
