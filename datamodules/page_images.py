"""Pages: pairs of views for pretraining, and their frozen features for the linear layer."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from datamodules.seeded import SeededDataModule, sent_to
from datamodules.shelves import Group, Shelf, Shelves, random_below
from scribal.corpora.manifest import Sample
from scribal.methods.sherlock.augment import augment
from scribal.pages.patches import spread_points

_CORNERS = 4000  # for each file


class PageViews(SeededDataModule):
    """Batches of (2 * documents, patches, size, size). A document's two views share a writer but no words.

    No document comes twice in a step, on any rank, as it would be its own negative.
    So a small corpus gives smaller batches.
    """

    def __init__(
        self, documents: Mapping[str, Sequence[Group]], frame: Callable[[Sample], np.ndarray],
        patch_size: int, patches: int, augmentations: Mapping[str, float], batch_size: int, seed: int,
    ) -> None:  # fmt: skip
        super().__init__(batch_size, seed, validates=len(documents.get("val", ())) > 1)
        corners = partial(spread_points, size=patch_size, count=_CORNERS)
        self.shelves = {split: Shelves(dict(enumerate(own)), frame, corners) for split, own in documents.items() if own}
        self.patch_size, self.patches, self.augmentations = patch_size, patches, augmentations

    def draw(self, split: str, device: torch.device) -> Tensor:
        rank, ranks = (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)
        shelf = self.shelves[split].at(self.step, self.batch_size * ranks, device)
        count = max(2, min(self.batch_size, len(shelf.groups) // ranks))
        chosen = np.resize(self.shared_rng.permutation(len(shelf.groups)), (ranks, count))[rank]
        bags = self._views(shelf, sent_to(device, chosen)).flatten(0, 1) / 255
        return augment(bags, self.augmentations) if split == "train" else bags

    def _views(self, shelf: Shelf, documents: Tensor) -> Tensor:
        """From two of a document's files where it has several, else from either side of a line across its one."""
        _, start, count = shelf.groups[documents].T
        first = random_below(count)
        second = (first + 1 + random_below((count - 1).clamp_min(1))) % count
        files = (start[:, None] + torch.stack([first, second], 1)).repeat_interleave(self.patches, 1)
        corners = shelf.any_corner(files)
        direction = torch.randn(len(files), 1, 2, device=files.device) * (count == 1)[:, None, None]
        order = (corners / shelf.files[files, 1:3] * direction).sum(2).argsort(stable=True)
        patches = shelf.cut(files, corners.gather(1, order[..., None].expand_as(corners)), (self.patch_size,) * 2)
        return patches.unflatten(1, (2, -1)).transpose(0, 1)


class LabelledVectors(SeededDataModule):
    """Batches of (vectors, labels), with all labels drawn equally often."""

    def __init__(self, vectors: Tensor, labels: Tensor, batch_size: int, seed: int) -> None:
        super().__init__(batch_size, seed, validates=False)
        self.vectors, self.labels = vectors, labels
        self.weights = 1 / labels.bincount()[labels]

    def draw(self, split: str, device: torch.device) -> tuple[Tensor, Tensor]:
        self.vectors, self.labels, self.weights = (t.to(device) for t in (self.vectors, self.labels, self.weights))
        rows = torch.multinomial(self.weights, self.batch_size, replacement=True)
        return self.vectors[rows], self.labels[rows]
