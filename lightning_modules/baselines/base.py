"""What the baselines' objectives share: building the network by name, a pretext stage, and fitting SVMs at the end."""

from typing import Any, ClassVar, cast

import torch
from torch import Tensor, nn

from datamodules.corpus import CorpusDataModule
from datamodules.labelled_crops import LabelledCropDataModule
from lightning_modules.base import Objective
from lightning_modules.validation import matching_metrics
from scribal.methods.crop_networks.base import CropNetwork
from scribal.methods.registry import entry_for


class CropObjective(Objective[CropNetwork]):
    """Trains the network that `method` names. The other arguments are its experiment's keys.

    `pretext` is the share of the steps that go to the self-supervised stage, in an objective that has one.
    """

    default_method: ClassVar[str]
    inputs_at_once = 64

    def __init__(
        self,
        method: str | None = None,
        size: str = "small",
        width: float = 1.0,
        most_crops: int | None = None,
        scale: float | None = None,
        pretext: float = 0.2,
        muon: bool = True,
        learning_rate: float = 6e-3,
        weight_decay: float = 0.05,
        warmup: float = 0.05,
    ) -> None:
        super().__init__(learning_rate, weight_decay, warmup)
        self.save_hyperparameters(ignore="hub_weights")
        self.model_type = cast(type[CropNetwork], entry_for(method or self.default_method).load())
        self.design: dict[str, Any] = {"size": size, "width": width, "most_crops": most_crops}
        self.scale, self.pretext, self.muon = scale, pretext, muon
        self._pretext_steps = 0.0

    def settings_from(self, data: CorpusDataModule) -> dict[str, Any]:
        device = {"scale": self.scale} if self.scale else self.model_type.device_settings(data.corpus)
        return device | ({"labels": data.training_labels()} if self.model_type.classifies else {})

    def adapt(self, **settings: Any) -> None:
        self.model = self.model_type(**self.design, **settings)

    def forward(self, cuts: Tensor) -> Tensor:
        """(n, places, dimensions)."""
        return self.model.training_features(cuts)

    def input_vectors(self, inputs: Tensor) -> Tensor:
        return self(inputs).mean(1)

    def input_votes(self, inputs: Tensor) -> Tensor:
        return self.model.crop_votes(self(inputs))

    def encoder(self) -> nn.Module:
        return self.model

    def uses_muon(self, name: str) -> bool:
        return self.muon and not name.startswith("model.head.")

    @property
    def in_pretext(self) -> bool:
        return self.global_step < self._pretext_steps

    def on_fit_start(self) -> None:
        self._pretext_steps = self.pretext * self.trainer.estimated_stepping_batches

    def on_fit_end(self) -> None:
        self._pretext_steps = 0


class SvmObjective(CropObjective):
    """The model's head takes no gradients. It is fitted when training ends, or before a checkpoint is first used."""

    svm_crops: ClassVar[int]  # of each writer
    head_fitted: Tensor

    def adapt(self, **settings: Any) -> None:
        super().adapt(**settings)
        self.register_buffer("head_fitted", torch.tensor(False))

    def on_train_start(self) -> None:
        self.head_fitted.fill_(False)

    def finish(self) -> None:
        if self.head_fitted:
            return
        data = cast(LabelledCropDataModule, self.data)
        by_writer = (data.spread_crops(files, self.svm_crops) for files in data.source("train").groups.values())
        cast(Any, self.model.head).fit([self.model.describe_crops(crops.numpy())[:, 0] for crops in by_writer])
        self.head_fitted.fill_(True)

    def on_validation_epoch_end(self) -> None:
        """With no SVMs yet, documents are matched by their vectors."""
        if not self.trainer.sanity_checking:
            metrics = matching_metrics(self.data.corpus, lambda some: self._excerpt_means(self.input_vectors, some))
            self._log_means("val", metrics)


def idle(*modules: nn.Module) -> Tensor:
    """Zero, to add to a loss that leaves these modules out: DDP waits for a gradient of every parameter."""
    return 0 * torch.stack([weight.flatten()[0] for module in modules for weight in module.parameters()]).sum()
