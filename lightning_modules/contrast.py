"""Self-supervised objectives on two views of each page: SherlockNet's, and those that it is compared with."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from lightning import Callback
from torch import Tensor, nn
from torch.nn import functional as F

from callbacks.ema import EMA
from datamodules.corpus import CorpusDataModule
from lightning_modules.base import Objective
from lightning_modules.pretrained import Pretrained, inherited, pretrained_encoder
from scribal.methods.modes import in_eval_mode
from scribal.methods.sherlock.encoder import PageEncoder, run_backbone
from scribal.methods.sherlock.heads import EMBEDDING, Heads, prediction_head
from scribal.methods.sherlock.losses import KeyQueue
from scribal.methods.sherlock.matching import AdaptiveMatching, energy_weights, half_view_loss
from scribal.methods.sherlock.objectives import objective_terms

MOCO_QUEUE = 1024  # keys; the paper gives no length for its baseline, and this is as many negatives as its batch has


class SherlockContrast(Objective[PageEncoder]):
    """SherlockNet's pretraining (section IV-C). It trains on a `PageImageDataModule`.

    Every `operator_every`th step trains the energy operator against the frozen network; the rest, the reverse.
    `matching` is False, True, or the fields of `AdaptiveMatching`. The other arguments are the `model.*` keys of
    `sherlock_pretrain`. An `EMA` callback is added if the Trainer has none.
    """

    def __init__(
        self,
        backbone: str | None = None,
        patch_size: int | None = None,
        energy_operator: bool | None = None,
        cleaning: bool | None = None,
        scale: float | None = None,
        rescale: bool = True,
        hub_weights: bool = False,
        pretrained: Pretrained = None,
        objective: str = "sherlock",
        online_weight: float = 0.6,
        momentum_weight: float = 0.3,
        temperature: float = 0.2,
        momentum: float = 0.99,
        queue: int | None = None,
        matching: bool | dict[str, Any] = True,
        operator_every: int = 10,
        fidelity: float = 10.0,
        learning_rate: float = 3e-3,
        weight_decay: float = 0.05,
        warmup: float = 0.05,
    ) -> None:
        super().__init__(learning_rate, weight_decay, warmup)
        self.save_hyperparameters(ignore=["pretrained", "hub_weights"])
        source = pretrained_encoder(pretrained)
        shape = inherited(
            source, backbone=backbone, patch_size=patch_size, energy_operator=energy_operator, cleaning=cleaning
        )
        self.hparams.update(shape)
        self.model = PageEncoder(**shape)
        if source:
            self.model.load_state_dict(source.state_dict())
        elif hub_weights:
            self.model.load_hub_weights()
        self._scale_options = scale, rescale, source.settings["writing_size"] if source else None

        self.terms = objective_terms(objective, temperature, online_weight, momentum_weight)
        matching_options = matching if isinstance(matching, dict) else {}
        self.matching = None if matching is False else AdaptiveMatching(**matching_options)
        self.temperature, self.momentum = temperature, momentum
        self.operator_every, self.fidelity = operator_every, fidelity
        self.heads = Heads(self.model.features)
        pair_losses = dict.fromkeys([self.terms.online, self.terms.momentum])
        self.losses = nn.ModuleList(loss for loss in pair_losses if isinstance(loss, nn.Module))  # they may learn too
        self.queue: KeyQueue | None = None
        if self.terms.momentum_weight:
            self.predictor = prediction_head()
            # These stay in training mode, so their batch statistics are their own.
            self.momentum_backbone = copy.deepcopy(self.model.backbone).requires_grad_(False)
            self.momentum_heads = copy.deepcopy(self.heads).requires_grad_(False)
            if queue is None and objective == "moco":
                queue = MOCO_QUEUE
            if queue:
                self.queue = KeyQueue(queue, EMBEDDING, temperature)

    def settings_from(self, data: CorpusDataModule) -> dict[str, Any]:
        return PageEncoder.scale_settings(data.corpus, *self._scale_options)

    def adapt(self, **settings: Any) -> None:
        self.model.settings.update(settings)

    def configure_callbacks(self) -> list[Callback]:
        has_one = any(isinstance(callback, EMA) for callback in self.trainer.callbacks)  # type: ignore[attr-defined]
        return [] if has_one else [EMA(self.momentum)]

    def encoder(self) -> nn.Module:
        return self.model.backbone

    def momentum_pairs(self) -> list[tuple[nn.Module, nn.Module]]:
        if not self.terms.momentum_weight:
            return []
        return [(self.model.backbone, self.momentum_backbone), (self.heads, self.momentum_heads)]

    def forward(self, ink: Tensor) -> Tensor:
        """Patches (..., size, size) in [0, 1] -> (..., features)."""
        return self.model(self.model.energy(ink))

    def input_vectors(self, inputs: Tensor) -> Tensor:
        return self(inputs / 255)

    def compute_loss(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        ink, documents = batch
        if not self._operators_turn():
            with torch.no_grad():
                energy = self.model.energy(ink)
            values = self._contrast(energy, documents)
            if self.model.operator:
                values["loss"] += 0 * sum(self.model.operator.parameters())  # DDP waits for every gradient
            return values
        energy = self.model.energy(ink)
        with in_eval_mode(*self.children()):  # frozen includes BatchNorm's statistics
            values = self._contrast(energy, documents)
        # Left to InfoNCE alone, the operator would keep stains, which tell pages apart.
        values["loss"] += self.fidelity * F.mse_loss(energy, ink)
        return values

    def patch_weights(self, energy: Tensor, features: Tensor) -> Tensor | None:
        """(views, patches), or None for uniform ones. The features are computed once; matching runs the heads only."""
        if self.matching is None:
            return None
        initial = energy_weights(energy)
        if torch.is_inference_mode_enabled() or initial.shape[1] < 2:  # no gradients to match by, or no halves
            return initial
        project = self.heads.frozen(features.dtype)  # else each pass would move BatchNorm, and wait for other GPUs
        loss_with = partial(half_view_loss, project, features.detach(), temperature=self.temperature)
        with torch.autocast(features.device.type, enabled=False):  # it would cast in the backward passes too
            return self.matching(initial.float(), loss_with)

    def on_before_optimizer_step(self, optimizer: Any) -> None:
        operators_turn = self._operators_turn()
        for name, parameter in self.named_parameters():
            if name.startswith("model.operator.") != operators_turn:
                parameter.grad = None  # with a zero gradient, Adam would still move it

    def _contrast(self, energy: Tensor, documents: Tensor) -> dict[str, Tensor]:
        features, terms = self.model(energy), self.terms
        projected = self.heads(features, self.patch_weights(energy, features))
        values, loss = {}, energy.new_zeros(())
        if terms.online_weight:
            values["online"] = _both_ways(terms.online, projected, projected)
            loss = loss + terms.online_weight * values["online"]
        if terms.momentum_weight:
            values["momentum"] = self._momentum_loss(energy, projected, documents)
            loss = loss + terms.momentum_weight * values["momentum"]
        return {"loss": loss, **values}

    def _momentum_loss(self, energy: Tensor, projected: Tensor, documents: Tensor) -> Tensor:
        with torch.no_grad():
            keys = self.momentum_heads(run_backbone(self.momentum_backbone, energy))
        predictions = self.predictor(projected)
        if self.queue is None or not self.training:  # held-out documents have numbers of their own
            return _both_ways(self.terms.momentum, predictions, keys)
        loss = _both_ways(partial(self.queue, documents=documents), predictions, keys)
        self.queue.push(keys[: len(documents)], documents)
        return loss

    def _operators_turn(self) -> bool:
        return self.training and bool(self.model.operator) and (self.global_step + 1) % self.operator_every == 0


def _both_ways(loss: Callable[[Tensor, Tensor], Tensor], queries: Tensor, keys: Tensor) -> Tensor:
    (first_queries, second_queries), (first_keys, second_keys) = queries.chunk(2), keys.chunk(2)
    return (loss(first_queries, second_keys) + loss(second_queries, first_keys)) / 2
