"""Telling writers, or unlabelled documents, apart by single crops: CosFace (Wang et al., 2018)."""

from collections.abc import Mapping
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from datamodules.corpus import CorpusDataModule
from datamodules.crops import CropDataModule
from lightning_modules.base import Objective
from lightning_modules.pretrained import Pretrained, inherited, open_pretrained
from scribal.methods.embedding.fitting import fit_back_end
from scribal.methods.embedding.fusion import Embedder
from scribal.methods.embedding.held_out import tune_on
from scribal.methods.embedding.network import EMBEDDING
from scribal.methods.embedding.page import PageEmbedder
from scribal.methods.embedding.pen import PenEmbedder
from scribal.methods.modes import in_eval_mode

_LOGIT_SCALE = 24.0  # turns cosines into logits
_FITTED = "back_end_fitted"  # in a checkpoint


class CosFace[Model: Embedder](Objective[Model]):
    """A crop's cosine to its own class's centre must beat all others by `margin`. The centres are then discarded.

    The model's pooling and whitening are fitted when training ends, and before a checkpoint is tested or predicts.
    """

    model_type: type[Model]
    inputs_at_once = 96

    def __init__(
        self,
        shape: Mapping[str, Any],
        streams: Mapping[str, float] | None,
        tune: bool,
        pretrained: Pretrained,
        margin: float,
        learning_rate: float,
        weight_decay: float,
        warmup: float,
    ) -> None:
        super().__init__(learning_rate, weight_decay, warmup)
        source = open_pretrained(pretrained, self.model_type)
        self._shape = inherited(source, **shape)
        self._fusion: dict[str, Any] = {"tune": tune} | ({"streams": dict(streams)} if streams else {})
        self._network_weights = source.network.state_dict() if source else None
        self.margin, self._fitted = margin, False

    def settings_from(self, data: CorpusDataModule) -> dict[str, Any]:
        own = {"labels": data.training_labels(), "classes": len(cast(CropDataModule, data).classes)}
        return own | self.model_type.device_settings(data.corpus)

    def adapt(self, **settings: Any) -> None:
        classes = settings.pop("classes")
        self.model = self.model_type(**self._shape, **self._fusion, **settings)
        if self._network_weights:
            self.model.network.load_state_dict(self._network_weights)
        self.centres = nn.Parameter(0.05 * torch.randn(classes, EMBEDDING))

    def forward(self, crops: Tensor) -> Tensor:
        """(crops, EMBEDDING) of unit length."""
        return F.normalize(self.model(crops)[0])

    def compute_loss(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        crops, labels = batch
        embeddings = self(crops)
        with torch.autocast(crops.device.type, enabled=False):
            cosines = embeddings @ F.normalize(self.centres).T
        margins = torch.zeros_like(cosines).scatter_(1, labels[:, None], self.margin)
        return {
            "loss": F.cross_entropy(_LOGIT_SCALE * (cosines - margins), labels),
            "accuracy": (cosines.argmax(1) == labels).float().mean(),
        }

    def input_vectors(self, inputs: Tensor) -> Tensor:
        return self(inputs)

    def encoder(self) -> nn.Module:
        return self.model.network.widening

    def uses_muon(self, name: str) -> bool:
        return name != "centres" and not name.startswith("model.network.stages.maps.")  # timm's models expect AdamW

    def on_train_start(self) -> None:
        self._fitted = False

    def finish(self) -> None:
        if not self._fitted:
            data = cast(CropDataModule, self.data)
            with in_eval_mode(self.model):
                fit_back_end(self.model, data.classes, data.corpus.read)
                tune_on(self.model, data.corpus.split("val") if data.labels else [], data.corpus.read)
            self._fitted = True

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        checkpoint[_FITTED] = self._fitted

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        self._fitted = checkpoint.get(_FITTED, False)


class PenCosFace(CosFace[PenEmbedder]):
    """It trains on a `PenCropDataModule`. The arguments are the `model.*` keys of `pen_embedding`."""

    model_type = PenEmbedder

    def __init__(
        self,
        width: float | None = None,
        streams: dict[str, float] | None = None,
        tune: bool = True,
        pretrained: Pretrained = None,
        margin: float = 0.1,
        learning_rate: float = 5e-3,
        weight_decay: float = 0.1,
        warmup: float = 0.05,
    ) -> None:
        super().__init__({"width": width}, streams, tune, pretrained, margin, learning_rate, weight_decay, warmup)
        self.save_hyperparameters(ignore="pretrained")
        self.hparams.update(self._shape)


class PageCosFace(CosFace[PageEmbedder]):
    """It trains on a `PageCropDataModule`. The arguments are the `model.*` keys of `page_embedding`."""

    model_type = PageEmbedder

    def __init__(
        self,
        width: float | None = None,
        backbone: str | None = None,
        hub_weights: bool = False,
        streams: dict[str, float] | None = None,
        tune: bool = True,
        pretrained: Pretrained = None,
        margin: float = 0.1,
        learning_rate: float = 5e-3,
        weight_decay: float = 0.1,
        warmup: float = 0.05,
    ) -> None:
        shape = {"width": width, "backbone": backbone}
        super().__init__(shape, streams, tune, pretrained, margin, learning_rate, weight_decay, warmup)
        self.save_hyperparameters(ignore=["pretrained", "hub_weights"])
        self.hparams.update(self._shape)
        self._hub_weights = hub_weights and pretrained is None

    def adapt(self, **settings: Any) -> None:
        super().adapt(**settings)
        if self._hub_weights:
            self.model.load_hub_weights()
