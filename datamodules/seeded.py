"""Batches as a function of (seed, step, rank): a resumed run repeats nothing, and no two ranks draw alike."""

from typing import Any

import numpy as np
import torch
from lightning import LightningDataModule

VALIDATION_BATCHES = 16


class SeededDataModule(LightningDataModule):
    """The loaders only count. `draw` makes the batch on the model's device after torch is seeded, for dropout too."""

    def __init__(self, batch_size: int, seed: int, validates: bool) -> None:
        super().__init__()
        self.batch_size, self.seed, self.validates = batch_size, seed, validates
        self.shared_rng = np.random.default_rng(seed)  # for the choices that all ranks must make alike
        self.step = 0  # that the batch is for; 0 in validation

    def draw(self, split: str, device: torch.device) -> Any:
        raise NotImplementedError

    def train_dataloader(self) -> range:
        assert self.trainer
        return range(self.trainer.max_steps * self.trainer.accumulate_grad_batches)

    def val_dataloader(self) -> range:
        return range(VALIDATION_BATCHES)

    def transfer_batch_to_device(self, batch: int, device: torch.device, dataloader_idx: int) -> Any:
        trainer = self.trainer
        assert trainer
        if trainer.training:
            place, rank = [1, trainer.global_step, batch % trainer.accumulate_grad_batches], trainer.global_rank
        else:
            place, rank = [0, 0, batch], 0  # the same on all ranks and at every check, so the values compare
        self.shared_rng, self.step = np.random.default_rng([self.seed, *place]), place[1]
        seed = int(self.shared_rng.integers(2**31)) + rank
        torch.default_generator.manual_seed(seed)
        if device.type != "cpu":
            torch.manual_seed(seed)
        return self.draw("train" if trainer.training else "val", device)


def sent_to(device: torch.device, array: np.ndarray) -> torch.Tensor:
    """From pinned memory the copy is queued, and the host goes on to the next step."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)
