"""Random crops of pen files or pages, each with its class."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from datamodules.seeded import SeededDataModule
from datamodules.shelves import Group, Shelves
from scribal.corpora.manifest import Sample


class LabelledCrops(SeededDataModule):
    """Batches of (crops, labels). Classes are drawn equally often, and then one of their files.

    `crops` is a model's `PenCrops` or `PageCrops`, and `track` gives what that makes of a file.
    """

    def __init__(
        self, classes: Mapping[str, Mapping[int, Group]], track: Callable[[Sample], np.ndarray], crops: Any,
        augment: float, batch_size: int, seed: int,
    ) -> None:  # fmt: skip
        super().__init__(batch_size, seed, validates=bool(classes.get("val")))
        self.shelves = {split: Shelves(own, track, crops.corners) for split, own in classes.items() if own}
        self.crops, self.augment = crops, augment

    def draw(self, split: str, device: torch.device) -> tuple[Tensor, Tensor]:
        shelf = self.shelves[split].at(self.step, self.batch_size, device)
        groups = torch.randint(len(shelf.groups), (self.batch_size,), device=device)
        files = shelf.any_file(groups)
        crops = shelf.cut(files, shelf.any_corner(files), self.crops.training_shape)
        return self.crops.augment(crops, self.augment * (split == "train"), self.shared_rng), shelf.groups[groups, 0]
