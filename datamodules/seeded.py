"""Batches as a function of (seed, step, rank): a resumed run repeats nothing, and no two ranks draw alike."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import torch
from lightning import LightningDataModule

MOST_HELD_OUT_BATCHES = 16  # in one validation or test


class SeededDataModule[Batch](LightningDataModule):
    """Batches are made on the model's device, in the training process. A subclass gives `draw` and `size`."""

    def __init__(self, batch_size: int, seed: int) -> None:
        super().__init__()
        self.batch_size, self.seed = batch_size, seed
        self.shared_rng = np.random.default_rng(seed)  # for the choices that all ranks must make alike
        self.step = 0  # that the batch is for; 0 outside training

    def draw(self, split: str, device: torch.device) -> Batch:
        """A random batch. Torch's generators and `shared_rng` have just been seeded."""
        raise NotImplementedError

    def size(self, split: str) -> int:
        """How many samples make about one pass over the split."""
        raise NotImplementedError

    def batch(self, split: str, step: int = 0, index: int = 0) -> Batch:
        """The `index`th batch of an optimiser step or of a held-out split. Its seed then serves dropout too."""
        training = split == "train"
        self.step, self.shared_rng = step, np.random.default_rng([self.seed, int(training), step, index])
        # Held-out batches are the same on all ranks and at every check, so their values compare.
        seed = int(self.shared_rng.integers(2**31)) + (self.rank if training else 0)
        device = self.device
        torch.default_generator.manual_seed(seed)
        if device.type != "cpu":
            torch.manual_seed(seed)
        return self.draw(split, device)

    @property
    def device(self) -> torch.device:
        return self.trainer.strategy.root_device if self.trainer else torch.device("cpu")

    @property
    def rank(self) -> int:
        return self.trainer.global_rank if self.trainer else 0

    @property
    def ranks(self) -> int:
        return self.trainer.world_size if self.trainer else 1

    def train_dataloader(self) -> TrainingBatches[Batch]:
        accumulated = self.trainer.accumulate_grad_batches if self.trainer else 1
        steps = -(-self.size("train") // (self.batch_size * self.ranks * accumulated))
        return TrainingBatches(self, steps * accumulated)

    def val_dataloader(self) -> Iterable[Batch | None]:
        return self.held_out_batches("val")

    def test_dataloader(self) -> Iterable[Batch | None]:
        return self.held_out_batches("test")

    def held_out_batches(self, split: str) -> Iterable[Batch | None]:
        length = min(MOST_HELD_OUT_BATCHES, -(-self.size(split) // self.batch_size))
        return Batches(length, lambda index: self.batch(split, index=index))

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch  # it was made there


class TrainingBatches[Batch]:
    """One epoch's batches. They follow the Trainer's step or, without a Trainer, their own count."""

    def __init__(self, data: SeededDataModule[Batch], length: int) -> None:
        self.data, self.length = data, length
        self._step, self._index = -1, 0

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Batch]:
        for _ in range(self.length):
            step = self.data.trainer.global_step if self.data.trainer else self._step + 1
            self._index = self._index + 1 if step == self._step else 0  # gradients may accumulate over several
            self._step = step
            yield self.data.batch("train", step, self._index)

    # There is no state beside the step. These tell Lightning that resuming within an epoch is safe.

    def state_dict(self) -> dict[str, Any]:
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        pass


class Batches[Batch]:
    """A loader that makes its batches from their numbers, and so gives the same ones on every pass."""

    def __init__(self, length: int, make: Callable[[int], Batch]) -> None:
        self.length, self.make = length, make

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Batch]:
        return map(self.make, range(self.length))


def sent_to(device: torch.device, array: np.ndarray) -> torch.Tensor:
    """From pinned memory the copy is queued, and the host goes on to the next step."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)
