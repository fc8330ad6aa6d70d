"""A small convolutional network for crops of either kind: a pen crop is an image one row high."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

Stage = tuple[int, int, Sequence[int]]  # channels, stride, and the dilation of each residual block
EMBEDDING, _STATISTICS = 256, 512
_LOCAL_STAGE = 1  # its features are still about shapes; any later stage's are about the training writers


class CropNetwork(nn.Module):
    def __init__(self, channels: int, kernel: tuple[int, int], stages: Sequence[Stage], width: float = 1.0) -> None:
        super().__init__()
        self.stages, widths = nn.ModuleList(), [16 * max(1, round(width * outputs / 16)) for outputs, _, _ in stages]
        for outputs, (_, stride, dilations) in zip(widths, stages, strict=True):
            blocks = (_Residual(*_block(outputs, outputs, kernel, dilation=dilation)) for dilation in dilations)
            self.stages.append(nn.Sequential(*_block(channels, outputs, kernel, stride), *blocks))
            channels = outputs
        self.local_features = widths[_LOCAL_STAGE]
        self.widening = nn.Sequential(*_block(channels, _STATISTICS, (1, 1)))
        self.head = nn.Sequential(
            nn.BatchNorm1d(2 * _STATISTICS),
            nn.Linear(2 * _STATISTICS, EMBEDDING, bias=False),
            nn.BatchNorm1d(EMBEDDING),
        )

    def forward(self, inputs: Tensor, inked: Tensor) -> tuple[Tensor, Tensor]:
        """Each crop's embedding, and its local features (crops, places, features), which are zero off the ink."""
        maps = [inputs.contiguous(memory_format=torch.channels_last)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        local, top = maps[1 + _LOCAL_STAGE], self.widening(maps[-1])
        weights = F.normalize(_ink_under(top, inked) + 1e-4, p=1, dim=1)
        with torch.autocast(top.device.type, enabled=False):
            values = _by_place(top).float()
            mean = (weights.mT @ values)[:, 0]
            deviation = ((weights.mT @ values.square())[:, 0] - mean.square()).clamp_min(1e-4).sqrt()
            embedding = self.head(torch.cat([mean, deviation], 1))
        return embedding, _by_place(local) * _ink_under(local, inked).to(local.dtype)


class _Residual(nn.Sequential):
    def forward(self, maps: Tensor) -> Tensor:
        return maps + super().forward(maps)


def _block(inputs: int, outputs: int, kernel: tuple[int, int], stride: int = 1, dilation: int = 1) -> list[nn.Module]:
    padding = dilation * (kernel[0] // 2), dilation * (kernel[1] // 2)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


def _by_place(maps: Tensor) -> Tensor:
    return maps.permute(0, 2, 3, 1).flatten(1, 2)


def _ink_under(maps: Tensor, inked: Tensor) -> Tensor:
    return _by_place(F.adaptive_max_pool2d(inked, maps.shape[-2:]))
