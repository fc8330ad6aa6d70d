"""Windows of pen points: masked for pretraining, labelled for fine-tuning."""

import torch
from torch import Tensor

from datamodules.seeded import SeededDataModule
from scribal.methods.posm.masking import Masking
from scribal.methods.posm.windows import Windows


class MaskedWindows(SeededDataModule):
    """Batches of (windows, which values to hide), with each window `views` times under different masks."""

    def __init__(self, windows: dict[str, Windows], masking: Masking, views: int, batch_size: int, seed: int) -> None:
        super().__init__(batch_size, seed, validates="val" in windows)
        self.windows, self.masking, self.views = windows, masking, views

    def draw(self, split: str, device: torch.device) -> tuple[Tensor, Tensor]:
        chains, _ = self.windows[split].on(device).draw(-(-self.batch_size // self.views))
        windows = chains[:, 0].repeat(self.views, 1, 1)[: self.batch_size]
        return windows, self.masking(windows)


class LabelledWindows(SeededDataModule):
    """Batches of (chains, labels). Labels are drawn equally often: voting would multiply any prior."""

    def __init__(self, windows: dict[str, Windows], labels: dict[str, Tensor], batch_size: int, seed: int) -> None:
        super().__init__(batch_size, seed, validates="val" in windows)
        self.windows, self.labels = windows, labels
        self.weights = {
            split: source.counts / labels[split].bincount(source.counts.float())[labels[split]]
            for split, source in windows.items()
        }

    def draw(self, split: str, device: torch.device) -> tuple[Tensor, Tensor]:
        self.weights[split], self.labels[split] = self.weights[split].to(device), self.labels[split].to(device)
        chains, document = self.windows[split].on(device).draw(self.batch_size, self.weights[split])
        return chains, self.labels[split][document]
