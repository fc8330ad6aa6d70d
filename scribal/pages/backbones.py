"""Feature extractors: (patches, 1, size, size) -> (patches, features)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from scribal.errors import ScribalError

TIMM_BACKBONES = {
    "resnet50": "resnet50.a1_in1k",
    "vit": "vit_small_patch16_224",
    "swin": "swin_tiny_patch4_window7_224",
}


def build_backbone(name: str, size: int, hub_weights: bool = False) -> tuple[nn.Module, int]:
    """The network and the length of its output. `hub_weights` downloads timm's ImageNet weights."""
    if name == "conv4":
        return Conv4(), 512
    import timm  # takes seconds, and Conv4 does without

    options: dict[str, Any] = {"resnet50": {}, "vit": {"img_size": size, "patch_size": size // 4}}.get(
        name, {"img_size": size}
    )
    try:
        network: Any = timm.create_model(TIMM_BACKBONES[name], hub_weights, in_chans=1, num_classes=0, **options)
    except (OSError, RuntimeError) as error:
        if not hub_weights:
            raise
        raise ScribalError(f"Cannot download {TIMM_BACKBONES[name]} ({error}). Set model.hub_weights=false.") from error
    return network, network.head_hidden_size


class Conv4(nn.Module):
    """Four convolution blocks. The first reads 4 x 4 pixels as 16 channels, which saves most of the memory traffic."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.Sequential()
        for inputs, outputs, stride in ((16, 48, 1), (48, 96, 2), (96, 128, 2), (128, 128, 1)):
            convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
            self.blocks.extend([convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)])

    def forward(self, patches: Tensor) -> Tensor:
        maps = self.blocks(F.pixel_unshuffle(patches, 4).contiguous(memory_format=torch.channels_last))
        return (maps if maps.shape[-1] == 2 else F.adaptive_avg_pool2d(maps, 2)).permute(0, 2, 3, 1).flatten(1)
