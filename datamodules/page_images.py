"""Pages: pairs of views for pretraining, and their frozen features for the linear layer."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from datamodules.seeded import SeededDataModule
from scribal.corpora.manifest import Sample
from scribal.pages.augment import augment
from scribal.pages.patches import two_views


class PageViews(SeededDataModule):
    """Batches of (2 * documents, patches, size, size), read from the cache a page at a time.

    No document comes twice in a step, on any rank, as it would be its own negative.
    So a small corpus gives smaller batches.
    """

    def __init__(
        self, documents: Mapping[str, Sequence[Sequence[Sample]]], frame: Callable[[Sample], np.ndarray],
        patch_size: int, patches: int, augmentations: Mapping[str, float], batch_size: int, seed: int,
    ) -> None:  # fmt: skip
        super().__init__(batch_size, seed, validates=len(documents.get("val", ())) > 1)
        self.documents, self.frame, self.augmentations = documents, frame, augmentations
        self.patch_size, self.patches = patch_size, patches

    def draw(self, split: str, device: torch.device) -> Tensor:
        documents = self.documents[split]
        rank, ranks = (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)
        count = max(2, min(self.batch_size, len(documents) // ranks))
        order = np.resize(self.shared_rng.permutation(len(documents)), (ranks, count))
        rng = np.random.default_rng(torch.initial_seed())
        views = np.stack([self.views_of(documents[index], rng) for index in order[rank]], axis=1)
        bags = torch.from_numpy(views).to(device).flatten(0, 1) / 255
        return augment(bags, self.augmentations) if split == "train" else bags

    def views_of(self, files: Sequence[Sample], rng: np.random.Generator) -> np.ndarray:
        """From two of a document's files where it has several, else from two halves of its one."""
        chosen = [files[index] for index in rng.permutation(len(files))[:2]]
        count = self.patches if len(chosen) == 1 else -(-self.patches // 2)
        views = np.stack([two_views(self.frame(file), self.patch_size, count, rng) for file in chosen])
        return views.reshape(2, -1, self.patch_size, self.patch_size)[:, : self.patches]


class LabelledVectors(SeededDataModule):
    """Batches of (vectors, labels), with all labels drawn equally often."""

    def __init__(self, vectors: Tensor, labels: Tensor, batch_size: int, seed: int) -> None:
        super().__init__(batch_size, seed, validates=False)
        self.vectors, self.labels = vectors, labels
        self.weights = 1 / labels.bincount()[labels]

    def draw(self, split: str, device: torch.device) -> tuple[Tensor, Tensor]:
        rows = torch.multinomial(self.weights, self.batch_size, replacement=True)
        return self.vectors[rows].to(device), self.labels[rows].to(device)
