"""Networks for crops of either kind: a pen crop is an image one row high."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scribal.pages.backbones import FeatureMaps

Stage = tuple[int, int, Sequence[int]]  # channels, stride, and the dilation of each residual block
EMBEDDING, _STATISTICS = 256, 512
_TIMM_STRIDE = 32  # crops are stretched to a multiple of this, which most models' patches and strides divide
_LOCAL_STAGE = 1  # its features are still about shapes; any later stage's are about the training writers


class CropNetwork(nn.Module):
    """Stages of convolutions, then statistics pooling (Snyder et al., 2018) over the ink and a linear layer."""

    def __init__(self, stages: ConvStages | TimmStages) -> None:
        super().__init__()
        self.stages, self.local_features = stages, stages.local_channels
        self.widening = nn.Sequential(*_block(stages.top_channels, _STATISTICS, (1, 1)))
        self.head = nn.Sequential(
            nn.BatchNorm1d(2 * _STATISTICS),
            nn.Linear(2 * _STATISTICS, EMBEDDING, bias=False),
            nn.BatchNorm1d(EMBEDDING),
        )

    def forward(self, inputs: Tensor, inked: Tensor) -> tuple[Tensor, Tensor]:
        """Each crop's embedding, and its local features (crops, places, features), which are zero off the ink."""
        local, top = self.stages(inputs)
        top = self.widening(top)
        weights = F.normalize(_ink_under(top, inked) + 1e-4, p=1, dim=1)
        with torch.autocast(top.device.type, enabled=False):
            values = _by_place(top).float()
            mean = (weights.mT @ values)[:, 0]
            deviation = ((weights.mT @ values.square())[:, 0] - mean.square()).clamp_min(1e-4).sqrt()
            embedding = self.head(torch.cat([mean, deviation], 1))
        return embedding, _by_place(local) * _ink_under(local, inked).to(local.dtype)


class ConvStages(nn.ModuleList):
    """Our own small network. It gives the map of local features and the last map."""

    def __init__(self, channels: int, kernel: tuple[int, int], stages: Sequence[Stage], width: float) -> None:
        super().__init__()
        widths = [16 * max(1, round(width * outputs / 16)) for outputs, _, _ in stages]
        for outputs, (_, stride, dilations) in zip(widths, stages, strict=True):
            blocks = [_Residual(*_block(outputs, outputs, kernel, dilation=dilation)) for dilation in dilations]
            self.append(nn.Sequential(*_block(channels, outputs, kernel, stride), *blocks))
            channels = outputs
        self.local_channels, self.top_channels = widths[_LOCAL_STAGE], widths[-1]

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        maps = [inputs.contiguous(memory_format=torch.channels_last)]
        for stage in self:
            maps.append(stage(maps[-1]))
        return maps[1 + _LOCAL_STAGE], maps[-1]


class TimmStages(nn.Module):
    """A timm model in the place of `ConvStages`, for images of `shape` that come as cells of `cell` pixels square."""

    def __init__(self, name: str, shape: tuple[int, int], cell: int, hub_weights: bool = False) -> None:
        super().__init__()
        height, width = (_TIMM_STRIDE * math.ceil(side / _TIMM_STRIDE) for side in shape)
        self.shape, self.cell = (height, width), cell
        self.maps = FeatureMaps(name, self.shape, hub_weights)
        # The first of the stages whose places are nearest in size to those of our own network's local features.
        misfits = [abs(math.log(stride / (2 * cell))) for stride in self.maps.strides]
        self._local_stage = misfits.index(min(misfits))
        self.local_channels, self.top_channels = self.maps.channels[self._local_stage], self.maps.channels[-1]

    def forward(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.maps(F.interpolate(F.pixel_shuffle(cells, self.cell), self.shape, mode="bilinear"))
        return maps[self._local_stage], maps[-1]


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
