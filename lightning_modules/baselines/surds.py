"""SURDS: an image is redrawn from what it attends to in its patches, and then the encoder is trained on triplets."""

from typing import Any, cast

from torch import Tensor, nn
from torch.nn import functional as F

from lightning_modules.baselines.autoencoding import decoder
from lightning_modules.baselines.base import CropObjective, idle
from lightning_modules.baselines.triplets import triplet_loss
from scribal.methods.crop_networks.page import as_images, tiles
from scribal.methods.crop_networks.surds import Surds


class SURDSTriplets(CropObjective):
    """For `surds`. There are no forgeries, so the paper's second triplet loss is the only one."""

    default_method = "surds"

    def adapt(self, **settings: Any) -> None:
        super().adapt(**settings)
        side = self.model.crop[0]
        self.attention = PatchAttention(self.model.dimensions)
        self.decoder = decoder(self.model.dimensions, side, doublings=side.bit_length() - 3)

    def compute_loss(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        crops, labels = batch
        model = cast(Surds, self.model)
        if not self.in_pretext:
            return {"loss": triplet_loss(self(crops)[:, 0], labels) + idle(self.attention, self.decoder)}
        images = as_images(crops)
        patches = model.encoder(as_images(tiles(crops, 2 * model.stride))).unflatten(0, (len(crops), -1))
        redrawn = self.decoder(self.attention(model.encoder(images).mean((2, 3)), patches))
        return {"loss": F.mse_loss(redrawn.float(), images) + idle(model.projector)}


class PatchAttention(nn.Module):
    """The image's vector attends over the cells of each patch's map, and the patches' results are averaged."""

    def __init__(self, length: int) -> None:
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(length, length) for _ in range(3))

    def forward(self, images: Tensor, patches: Tensor) -> Tensor:
        """(n, length) and (n, patches, length, rows, columns) -> (n, length)."""
        cells = patches.flatten(3).mT
        queries = self.query(images)[:, None, None].expand(-1, cells.shape[1], -1, -1)
        return F.scaled_dot_product_attention(queries, self.key(cells), self.value(cells)).mean((1, 2))
