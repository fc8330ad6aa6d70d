"""The line finder: a small U-Net. Only training imports this; the command runs its export, in `line_maps.py`."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scribal.pages.segmentation.contrast import HEIGHT


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layer = _layer(channels, channels)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.layer(maps)


class LineFinder(nn.Module):
    """(batch, 1, height, width), both multiples of 32 -> (batch, 9, height / 4, width / 4)."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                nn.Sequential(_layer(1, 16, 4, 2), _layer(16, 32, stride=2)),
                nn.Sequential(_layer(32, 64, stride=2), _Residual(64)),
                nn.Sequential(_layer(64, 96, stride=2), _Residual(96)),
                nn.Sequential(_layer(96, 128, stride=2), _Residual(128), _Residual(128)),
            ]
        )
        self.narrow = nn.ModuleList([_layer(128, 96, 1), _layer(64, 64, 1), _layer(32, 32, 1)])
        self.up = nn.ModuleList([_layer(96, 64), _layer(64, 32), _layer(32, 16)])
        self.head = nn.Conv2d(16, HEIGHT + 1, 1)
        self.coarse_head = nn.Conv2d(64, HEIGHT + 1, 1)  # a short way for what needs context but no detail

    def forward(self, pages: Tensor) -> Tensor:
        levels = [pages.contiguous(memory_format=torch.channels_last)]
        for stage in self.down:
            levels.append(stage(levels[-1]))
        decoded = [levels.pop()]
        for narrow, stage in zip(self.narrow, self.up, strict=True):
            decoded.append(stage(levels.pop() + F.interpolate(narrow(decoded[-1]), scale_factor=2.0)))
        coarse = F.interpolate(self.coarse_head(decoded[1]), scale_factor=4.0, mode="bilinear")
        return self.head(decoded[-1]) + coarse
