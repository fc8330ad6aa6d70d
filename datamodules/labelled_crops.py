"""Random crops with their writers, for the network baselines."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from datamodules.corpus import CorpusDataModule, CorpusPath
from datamodules.crop_pool import RotatingPool, cut_evenly
from scribal.corpora.corpus import derived_arrays
from scribal.corpora.manifest import Sample, grouped
from scribal.errors import ScribalError
from scribal.methods.crop_networks.base import CropNetwork
from scribal.methods.crop_networks.deepwriterid import DeepWriterId
from scribal.methods.crop_networks.gr_rnn import GrRnn

_EXCERPT_CROPS = 16  # from each document, for validation


class LabelledCropDataModule(CorpusDataModule[CropNetwork, RotatingPool, tuple[Tensor, Tensor]]):
    """Batches of (batch, *the model's `training_shape`), and their columns in `training_labels`.

    Writers are drawn equally often, and each draw gives `crops_per_writer` crops: a triplet needs two.
    """

    model_type = CropNetwork  # type: ignore[type-abstract]

    def __init__(self, path: CorpusPath = None, batch_size: int = 64, crops_per_writer: int = 2, seed: int = 0) -> None:
        super().__init__(path, "writer", batch_size, seed)
        self.crops_per_writer = crops_per_writer

    def read_split(self, split: str) -> RotatingPool | None:
        writers = self.training_labels()
        if len(writers) < 2:
            raise ScribalError(f"{self.model.name} learns to tell writers apart, so it needs two. Give more of them.")
        by_writer = grouped(self.corpus.split(split), lambda sample: sample.writer)
        groups = {label: by_writer[writer] for label, writer in enumerate(writers) if writer in by_writer}
        if not groups:
            return None
        files = [file for own in groups.values() for file in own]
        prepared = derived_arrays(self.corpus, files, self.model.prepare, self.model.variant)
        return RotatingPool(groups, prepared, self.model.corners)

    def size(self, split: str) -> int:
        return self.source(split).crops_to_cover(self.model.training_shape)

    def draw(self, split: str, device: torch.device) -> tuple[Tensor, Tensor]:
        draws = -(-self.batch_size // self.crops_per_writer)
        pool = self.source(split).at(self.step, draws, device)
        groups = torch.randint(len(pool), (draws,), device=device).repeat_interleave(self.crops_per_writer)
        groups = groups[: self.batch_size]
        files = pool.any_file(groups)
        cuts = pool.cut(files, pool.any_corner(files), self.model.training_shape)
        return self.model.augment(cuts) if split == "train" else cuts, pool.labels[groups]

    def cut_excerpt(self, files: Sequence[Sample]) -> Tensor:
        return self.spread_crops(files, _EXCERPT_CROPS)

    def spread_crops(self, files: Sequence[Sample], count: int) -> Tensor:
        """About `count` from these files together, in reading order."""
        model, each = self.model, -(-count // len(files))
        arrays = map(self._prepared, files)
        return torch.cat([cut_evenly(array, model.corners(array), model.training_shape, each) for array in arrays])

    def _prepared(self, file: Sample) -> np.ndarray:
        if self.has(file.split) and file in self.source(file.split).files:
            return self.source(file.split).read(file)
        return self.model.prepare(self.corpus.read(file))


class WordCropDataModule(LabelledCropDataModule):
    """Crops of a page's grey ink, from 0 to 255; for `writerinet`, their frozen features."""

    kind = "page"

    def default_model(self) -> CropNetwork:
        return GrRnn(self.training_labels(), **GrRnn.device_settings(self.corpus))


class PenPieceDataModule(LabelledCropDataModule):
    """Letter-sized pieces of a trace, as runs of the rows that `pieces.segmented` gives."""

    kind = "pen"

    def default_model(self) -> CropNetwork:
        return DeepWriterId(self.training_labels(), **DeepWriterId.device_settings(self.corpus))
