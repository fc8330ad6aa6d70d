"""Networks that read grey images of ink: our own Conv4, or any of timm's models."""

from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scribal.errors import ScribalError, suggest

# The backbones of SherlockNet's Table III. Any other name is timm's own, such as resnet18.a1_in1k.
PAPER_BACKBONES = {
    "resnet50": "resnet50.a1_in1k",
    "vit": "vit_small_patch16_224",
    "swin": "swin_tiny_patch4_window7_224",
}
_MOST_DENSE_PIXELS = 16


def build_backbone(name: str, size: int, hub_weights: bool = False) -> tuple[nn.Module, int]:
    """A network from (patches, 1, size, size) to (patches, features), and the number of features."""
    if name == "conv4":
        if hub_weights:
            raise ScribalError("There are no hub weights for conv4. Choose another model.backbone.")
        return Conv4(), 512
    tokens = {"patch_size": size // 4} if name == "vit" else {}
    network = _timm_model(name, (size, size), hub_weights, num_classes=0, **tokens)
    return network, cast(int, network.head_hidden_size)


class FeatureMaps(nn.Module):
    """A timm model without its head: (images, 1, *shape) -> each stage's map, (images, channels, rows, columns)."""

    def __init__(self, name: str, shape: tuple[int, int], hub_weights: bool = False) -> None:
        super().__init__()
        self.network = _timm_model(name, shape, hub_weights, features_only=True)
        stages = cast(Any, self.network).feature_info
        self.channels: list[int] = stages.channels()
        self.strides: list[int] = stages.reduction()
        self._channels_last = getattr(self.network, "output_fmt", None) == "NHWC"

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = self.network(images)
        return [stage.permute(0, 3, 1, 2) for stage in maps] if self._channels_last else maps


class Conv4(nn.Module):
    """Four convolution blocks. The first reads 4 x 4 pixels as 16 channels, which saves most of the memory traffic."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.Sequential()
        for inputs, outputs, stride in ((16, 48, 1), (48, 96, 2), (96, 128, 2), (128, 128, 1)):
            convolution = SmallMapConv(inputs, outputs, 3, stride, padding=1, bias=False)
            self.blocks.extend([convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)])

    def forward(self, patches: Tensor) -> Tensor:
        maps = self.blocks(F.pixel_unshuffle(patches, 4).contiguous(memory_format=torch.channels_last))
        return (maps if maps.shape[-1] == 2 else F.adaptive_avg_pool2d(maps, 2)).permute(0, 2, 3, 1).flatten(1)


class SmallMapConv(nn.Conv2d):
    """A convolution that, in training on a CPU, treats a map of a few pixels as the input of one dense layer.

    The result is the same. On such maps oneDNN's backward pass takes three times as long as a matrix product's.
    """

    def forward(self, maps: Tensor) -> Tensor:
        rows, columns = maps.shape[-2:]
        if rows * columns > _MOST_DENSE_PIXELS or not maps.is_cpu or not (self.training or torch.is_grad_enabled()):
            return super().forward(maps)
        pixels = torch.eye(rows * columns).view(-1, 1, rows, columns)
        taps = F.unfold(pixels, self.kernel_size, padding=self.padding, stride=self.stride)  # type: ignore[arg-type]
        matrix = torch.einsum("oit,ptq->qopi", self.weight.flatten(2), taps)  # from pixel p to pixel q
        dense = F.linear(maps.permute(0, 2, 3, 1).flatten(1), matrix.flatten(2).flatten(0, 1))
        return dense.view(len(maps), -(-rows // self.stride[0]), -1, self.out_channels).permute(0, 3, 1, 2)


def _timm_model(name: str, shape: tuple[int, int], hub_weights: bool, **options: Any) -> nn.Module:
    """Only names in timm's registry count: an `hf-hub:` address in a bundle would fetch a stranger's configuration."""
    import timm  # takes seconds, and Conv4 does without

    registered = PAPER_BACKBONES.get(name, name.removeprefix("timm/"))
    if not timm.is_model(registered):
        raise ScribalError(f"timm has no model '{name}'. {suggest(name, ['conv4', *timm.list_models()])}")
    try:
        try:
            network = timm.create_model(registered, hub_weights, in_chans=1, img_size=shape, **options)
        except TypeError:  # convolutional networks take any size, and refuse to be told one
            network = timm.create_model(registered, hub_weights, in_chans=1, **options)
    except (OSError, RuntimeError, AssertionError, ValueError) as error:
        remedy = "Check the name and the network, or set model.hub_weights=false" if hub_weights else "Choose another"
        raise ScribalError(f"timm cannot build the backbone {name} ({error}). {remedy}.") from error
    try:
        with torch.no_grad():
            network.eval()(torch.zeros(1, 1, *shape))
    except (RuntimeError, AssertionError) as error:
        raise ScribalError(
            f"The backbone {name} cannot read images of {shape[0]} x {shape[1]} pixels ({error}). "
            "Choose another, or for SherlockNet a larger model.patch_size."
        ) from error
    return network.train()
