"""What all objectives share: logging, validation on documents, testing, predicting and the optimiser."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, cast

import numpy as np
import torch
from lightning import LightningModule
from torch import Tensor, nn

from datamodules.corpus import CorpusDataModule
from lightning_modules.optimization import build_optimizer, rate_share
from lightning_modules.validation import Documents, matching_metrics, voting_metrics, whole_document_metrics
from scribal.encoding.embeddings import MAIN_HEAD
from scribal.errors import ScribalError
from scribal.hardware import avoid_unusable_triton
from scribal.methods.network import NetworkMethod

_CORPUS_SETTINGS = "corpus_settings"  # their key in a checkpoint


class Objective[Model: NetworkMethod](LightningModule):
    """A way of training a `Method`. A subclass gives `compute_loss`.

    `model` is the part that outlives training, in the bundle. Some of its settings, such as the labels or the sampling
    rate, come from the training corpus. They travel in checkpoints, but are not hyperparameters: loggers would get
    the writers' names.
    """

    model: Model
    gradient_clip: ClassVar[float] = 0.0  # of the gradients' norm, where the Trainer sets none
    inputs_at_once: ClassVar[int] = 256  # in validation

    def __init__(self, learning_rate: float, weight_decay: float, warmup: float) -> None:
        super().__init__()
        self.learning_rate, self.weight_decay, self.warmup = learning_rate, weight_decay, warmup
        self.corpus_settings: dict[str, Any] | None = None
        self.notes: list[str] = []  # for the user, on how training began
        self.finishes_itself = True  # whether `finish` follows training; an experiment chooses the checkpoint first
        self._latest: dict[str, Tensor] = {}

    # For subclasses.

    def compute_loss(self, batch: Any) -> dict[str, Tensor]:
        """The batch's `loss`, and anything else worth a curve."""
        raise NotImplementedError

    def settings_from(self, data: CorpusDataModule) -> dict[str, Any]:
        """The model's settings that the training corpus decides, as plain values."""
        return {}

    def adapt(self, **settings: Any) -> None:
        """Build or complete the model with what `settings_from` gave."""

    def input_vectors(self, inputs: Tensor) -> Tensor:
        """(n, dimensions) for the inputs of `CorpusDataModule.excerpt`. A document's vector is their mean."""
        raise NotImplementedError

    def input_votes(self, inputs: Tensor) -> Tensor:
        """(n, labels) likewise, for a model that `classifies`."""
        raise NotImplementedError

    def finish(self) -> None:
        """Fit whatever the model still lacks once its network is trained."""

    def encoder(self) -> nn.Module:
        """The part whose output must differ between inputs."""
        return self.model.get_submodule("encoder")

    def uses_muon(self, name: str) -> bool:
        """Whether this weight matrix is left to Muon instead of AdamW."""
        return False

    # The model and its corpus.

    @property
    def data(self) -> CorpusDataModule:
        if not self._has_corpus():
            raise ScribalError(f"{type(self).__name__} needs a corpus here. Give the Trainer one of `datamodules`.")
        return cast(CorpusDataModule, self.trainer.datamodule)  # type: ignore[attr-defined]

    def setup(self, stage: str) -> None:
        avoid_unusable_triton(self.trainer.strategy.root_device)
        if self.corpus_settings is None and (self._has_corpus() or not hasattr(self, "model")):
            self.use_settings(self.settings_from(self.data))

    def use_settings(self, settings: dict[str, Any]) -> None:
        self.corpus_settings = settings
        self.adapt(**settings)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint[_CORPUS_SETTINGS] = self.corpus_settings

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        stored = checkpoint.get(_CORPUS_SETTINGS)
        if stored is not None and stored != self.corpus_settings:
            self.use_settings(stored)

    def _has_corpus(self) -> bool:
        return isinstance(self.trainer.datamodule, CorpusDataModule)  # type: ignore[attr-defined]

    # Training.

    def training_step(self, batch: Any, batch_idx: int = 0) -> dict[str, Tensor]:
        values = self.compute_loss(batch)
        self._latest = {name: value.detach() for name, value in values.items()}
        if (self.global_step + 1) % self.trainer.log_every_n_steps == 0:  # type: ignore[attr-defined]
            self._log_latest()
        elif self._loss_is_watched():  # logging takes a twentieth of a small step
            self.log("train/loss", self._latest["loss"], prog_bar=self._shows_progress(), batch_size=1)
        return self._latest | {"loss": values["loss"]}

    def on_train_epoch_end(self) -> None:
        """So that a short run leaves a curve too."""
        self._log_latest(sync_dist=True)

    def on_train_end(self) -> None:
        if self.finishes_itself:
            self.finish()

    def _log_latest(self, sync_dist: bool = False) -> None:
        rate = self.trainer.optimizers[0].param_groups[0]["lr"]
        for name, value in {**self._latest, "learning_rate": rate}.items():
            shown = name == "loss" and self._shows_progress()
            self.log(f"train/{name}", value, prog_bar=shown, batch_size=1, sync_dist=sync_dist)

    def _loss_is_watched(self) -> bool:
        callbacks = self.trainer.callbacks  # type: ignore[attr-defined]
        return self._shows_progress() or any(getattr(own, "monitor", None) == "train/loss" for own in callbacks)

    def _shows_progress(self) -> bool:
        return self.trainer.progress_bar_callback is not None  # a value for the bar is read off the device at once

    def configure_optimizers(self) -> Any:
        precision, steps = str(self.trainer.precision), self.trainer.estimated_stepping_batches
        optimizer = build_optimizer(self, self.learning_rate, self.weight_decay, self.uses_muon, precision)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, partial(rate_share, steps=steps, warmup=self.warmup))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def configure_gradient_clipping(
        self, optimizer: Any, gradient_clip_val: float | None = None, gradient_clip_algorithm: str | None = None
    ) -> None:
        """Under mixed precision Lightning refuses to clip for a fused optimiser, though ours has no loss scaling."""
        limit = self.gradient_clip if gradient_clip_val is None else gradient_clip_val
        if limit:
            clip = nn.utils.clip_grad_value_ if gradient_clip_algorithm == "value" else nn.utils.clip_grad_norm_
            clip([weight for group in optimizer.param_groups for weight in group["params"]], limit)

    # Validating, testing and predicting.

    def validation_step(self, batch: Any, batch_idx: int = 0) -> None:
        if batch is not None:
            self._log_means("val", self.compute_loss(batch))

    def on_validation_epoch_end(self) -> None:
        if self.trainer.sanity_checking or not self._has_corpus():
            return
        corpus, task, metrics = self.data.corpus, self.data.task or "writer", {}
        if self.model.classifies:
            metrics = voting_metrics(corpus, task, self.model.labels, partial(self._excerpt_means, self.input_votes))
        if not metrics and task == "writer":
            metrics = matching_metrics(corpus, partial(self._excerpt_means, self.input_vectors))
        self._log_means("val", metrics)

    def test_step(self, batch: Any, batch_idx: int = 0) -> None:
        if batch is not None:
            self._log_means("test", self.compute_loss(batch))

    def on_test_epoch_end(self) -> None:
        """Whole documents, as an experiment scores them."""
        if self._has_corpus():
            self.finish()
            self._log_means("test", whole_document_metrics(self.model, self.data.corpus, self.data.task or "writer"))

    def on_predict_start(self) -> None:
        self.finish()

    def predict_step(self, batch: Documents, batch_idx: int = 0) -> dict[str, Any]:
        """The `documents`' ids and `vectors`. A model with labels adds `scores` (documents, labels) and `predicted`."""
        with torch.autocast(self.device.type, enabled=False):  # the model chooses where bfloat16 will do
            described = self.model.describe([self.data.corpus.document(files) for files in batch])
        result: dict[str, Any] = {"documents": [files[0].document for files in batch], "vectors": described.vectors}
        if self.model.labels:
            scores = described.votes[MAIN_HEAD]
            result |= {"scores": scores, "predicted": [self.model.labels[column] for column in scores.argmax(1)]}
        return result

    def _log_means(self, split: str, values: dict[str, Tensor] | dict[str, float]) -> None:
        for name, value in values.items():
            self.log(f"{split}/{name}", value, prog_bar=name in ("loss", "top1"), batch_size=1, sync_dist=True)

    def _excerpt_means(self, describe: Callable[[Tensor], Tensor], documents: Documents) -> np.ndarray:
        excerpts = [self.data.excerpt(files) for files in documents]
        with self.trainer.precision_plugin.forward_context():
            rows = [describe(inputs.to(self.device)) for inputs in torch.cat(excerpts).split(self.inputs_at_once)]
        by_document = torch.cat(rows).float().cpu().split([len(excerpt) for excerpt in excerpts])
        return torch.stack([own.mean(0) for own in by_document]).numpy()
