"""The layers that several of the systems have. Their widths vary, which torchvision's whole networks do not allow."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional as F


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, padding: int | None = None) -> nn.Module:
    """With batch norm and ReLU."""
    layer = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2 if padding is None else padding, bias=False)
    nn.init.kaiming_normal_(layer.weight)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def block(inputs: int, outputs: int, depth: int = 2) -> nn.Sequential:
    """VGG's: a few 3 x 3 convolutions of one width."""
    return nn.Sequential(convolution(inputs, outputs), *(convolution(outputs, outputs) for _ in range(depth - 1)))


def perceptron(widths: Sequence[int], dropout: float = 0.0) -> nn.Sequential:
    """Dense layers, each followed by ReLU and dropout."""
    layers = nn.Sequential()
    for inputs, outputs in pairwise(widths):
        dense = nn.Linear(inputs, outputs)
        nn.init.kaiming_normal_(dense.weight)
        layers.extend([dense, nn.ReLU(), nn.Dropout(dropout)])
    return layers


class Trunk(nn.Module):
    """He and Schomaker's: blocks of two convolutions, with max pooling between them."""

    def __init__(self, channels: Sequence[int], fold: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(block(inputs, outputs) for inputs, outputs in pairwise([fold**2, *channels]))

    def forward(self, images: Tensor) -> list[Tensor]:
        """Each block's map, before it is pooled."""
        maps = [self.blocks[0](images)]
        for later in self.blocks[1:]:
            maps.append(later(F.max_pool2d(maps[-1], 2)))
        return maps


def resnet18(channels: Sequence[int], stem: nn.Module) -> nn.Sequential:
    """The stem, which gives `channels[0]`, then two residual blocks for each stage. It gives the last map."""
    from torchvision.models.resnet import BasicBlock  # takes seconds, and most systems do without

    first = channels[0]
    stages = nn.Sequential(stem, BasicBlock(first, first), BasicBlock(first, first))
    for inputs, outputs in pairwise(channels):
        shortcut = nn.Sequential(nn.Conv2d(inputs, outputs, 1, 2, bias=False), nn.BatchNorm2d(outputs))
        stages.extend([BasicBlock(inputs, outputs, 2, shortcut), BasicBlock(outputs, outputs)])
    return stages
