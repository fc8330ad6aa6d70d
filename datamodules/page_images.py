"""Pairs of views of each page, for SherlockNet's pretraining."""

from collections.abc import Mapping, Sequence
from functools import partial
from types import MappingProxyType

import numpy as np
import torch
from torch import Tensor

from datamodules.corpus import CorpusDataModule, CorpusPath
from datamodules.crop_pool import CropPool, RotatingPool, cut_evenly, random_below
from datamodules.seeded import sent_to
from scribal.corpora.corpus import derived_arrays
from scribal.corpora.manifest import Sample
from scribal.errors import ScribalError, suggest
from scribal.methods.sherlock.augment import AUGMENTATIONS, augment
from scribal.methods.sherlock.encoder import PageEncoder
from scribal.pages.patches import spread_points

_CORNERS = 4000  # for each file
_EXCERPT_PATCHES = 96  # from each document, for validation


class PageImageDataModule(CorpusDataModule[PageEncoder, RotatingPool, tuple[Tensor, Tensor]]):
    """Batches of views (2 * documents, patches, size, size) in [0, 1], and the documents' numbers (documents,).

    All first views come before all second views. A document's two views share a writer but no words. No document
    comes twice in a step, on any rank, as it would be its own negative; so a small corpus gives smaller batches.
    """

    kind = "page"
    model_type = PageEncoder

    def __init__(
        self,
        path: CorpusPath = None,
        batch_size: int = 64,
        patches: int = 16,
        augmentations: Mapping[str, float] = MappingProxyType({"pen": 0.5}),
        seed: int = 0,
    ) -> None:
        super().__init__(path, None, batch_size, seed)
        for name in augmentations.keys() - AUGMENTATIONS.keys():
            raise ScribalError(f"There is no augmentation '{name}'. {suggest(name, AUGMENTATIONS)}")
        self.patches, self.augmentations = patches, dict(augmentations)

    def default_model(self) -> PageEncoder:
        return PageEncoder(**PageEncoder.scale_settings(self.corpus))

    def read_split(self, split: str) -> RotatingPool | None:
        documents, model = self.corpus.documents(split), self.model
        if len(documents) < 2:
            if split == "train":
                raise ScribalError("Pretraining tells pages apart, so it needs at least two training documents.")
            return None
        frames = derived_arrays(self.corpus, self.corpus.split(split), model.frame, model.frame_variant)
        corners = partial(spread_points, size=model.patch_size, count=_CORNERS)
        return RotatingPool(dict(enumerate(documents)), frames, corners)

    def size(self, split: str) -> int:
        pool, side = self.source(split), self.model.patch_size
        return max(len(pool.groups), pool.crops_to_cover((side, side)) // (2 * self.patches))

    def draw(self, split: str, device: torch.device) -> tuple[Tensor, Tensor]:
        pool = self.source(split).at(self.step, self.batch_size * self.ranks, device)
        count = max(2, min(self.batch_size, len(pool) // self.ranks))
        by_rank = np.resize(self.shared_rng.permutation(len(pool)), (self.ranks, count))
        documents = sent_to(device, by_rank[self.rank])
        views = two_views(pool, documents, self.patches, self.model.patch_size).flatten(0, 1) / 255
        return augment(views, self.augmentations) if split == "train" else views, pool.labels[documents]

    def cut_excerpt(self, files: Sequence[Sample]) -> Tensor:
        """(patches, size, size) of uint8."""
        pool = self.source(files[0].split) if self.has(files[0].split) else None
        side, each = self.model.patch_size, -(-_EXCERPT_PATCHES // len(files))
        frames = [pool.read(file) if pool else self.model.frame(self.corpus.read(file)) for file in files]
        return torch.cat([cut_evenly(frame, spread_points(frame, side, each), (side, side), each) for frame in frames])


def two_views(pool: CropPool, documents: Tensor, patches: int, size: int) -> Tensor:
    """(2, documents, patches, size, size): from two of a document's files, or either side of a line across its one."""
    counts = pool.file_counts[documents]
    first = random_below(counts)
    second = (first + 1 + random_below((counts - 1).clamp_min(1))) % counts
    files = (pool.first_files[documents, None] + torch.stack([first, second], 1)).repeat_interleave(patches, 1)
    corners = pool.any_corner(files)
    direction = torch.randn(len(files), 1, 2, device=files.device) * (counts == 1)[:, None, None]
    order = (corners / pool.shapes[files] * direction).sum(2).argsort(stable=True)
    sorted_corners = corners.gather(1, order[..., None].expand_as(corners))
    return pool.cut(files, sorted_corners, (size, size)).unflatten(1, (2, -1)).transpose(0, 1)
