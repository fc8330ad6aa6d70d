"""A softmax over the writers at each place of a crop."""

from typing import Any, cast

from torch import Tensor
from torch.nn import functional as F

from lightning_modules.baselines.base import CropObjective
from scribal.methods.crop_networks.writerinet import WriterINet

LABEL_SMOOTHING = 0.1  # GR-RNN's


class CropClassification(CropObjective):
    """For `gr_rnn`, `fragnet`, `deep_hwi`, `seg_wi`, `deepnet_wi` and `deepwriterid`."""

    default_method = "gr_rnn"

    def compute_loss(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        cuts, labels = batch
        features = self(cuts)
        logits = self.model.head(features).float()
        counted = self.model.counted(features, logits)
        targets = labels[:, None].expand_as(counted)
        losses = F.cross_entropy(logits.mT, targets, reduction="none", label_smoothing=LABEL_SMOOTHING)
        weights = counted / counted.sum().clamp_min(1)
        return {"loss": (weights * losses).sum(), "accuracy": (weights * (logits.argmax(2) == targets)).sum()}


class FrozenFeatureClassification(CropClassification):
    """For `writerinet`. `hub_weights` downloads the backbones' ImageNet weights; without them they stay random."""

    default_method = "writerinet"

    def __init__(self, backbones: list[str] | None = None, hub_weights: bool = True, **options: Any) -> None:
        super().__init__(**options)
        self.design["backbones"], self.hub_weights = backbones, hub_weights
        if not hub_weights:
            self.notes.append("The backbones are random, which shows only that the code runs")

    def setup(self, stage: str) -> None:
        is_new = self.corpus_settings is None  # a checkpoint brings its own weights
        super().setup(stage)
        if is_new and self.hub_weights:
            cast(WriterINet, self.model).load_backbones(hub_weights=True)

    def uses_muon(self, name: str) -> bool:
        return False  # on such wide layers it would cost more than the rest of the step
