"""Self-supervised objectives on two views of each page: SherlockNet's, and the four that it is compared with.

A batch is (2 * pages, patches, size, size): all first views, then all second views.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lightning_modules.base import Objective, Optimiser
from scribal.methods.sherlock.encoder import PageEncoder, run_backbone
from scribal.methods.sherlock.heads import Heads, prediction_head
from scribal.methods.sherlock.losses import barlow_twins, byol, info_nce
from scribal.methods.sherlock.matching import AdaptiveMatching, energy_weights

PairLoss = Callable[[Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class Terms:
    """An objective is a weighted sum of two terms; one with weight 0 is not built."""

    online_weight: float
    online: PairLoss  # between the online branch's two views
    momentum_weight: float
    momentum: PairLoss  # between the online branch's prediction and the momentum branch's other view


def objective_terms(name: str, temperature: float, online_weight: float, momentum_weight: float) -> Terms:
    contrast = partial(info_nce, temperature=temperature)
    return {
        "sherlock": Terms(online_weight, contrast, momentum_weight, contrast),
        "simclr": Terms(1, contrast, 0, contrast),
        "barlow_twins": Terms(1, barlow_twins, 0, contrast),
        "moco": Terms(0, contrast, 1, contrast),
        "byol": Terms(0, contrast, 1, byol),
    }[name]


class Contrast(Objective):
    """Every `operator_every`th step trains the energy operator against the frozen network; the rest, the reverse."""

    def __init__(
        self, model: PageEncoder, optimiser: Optimiser, terms: Terms, matching: AdaptiveMatching | None,
        temperature: float = 0.2, operator_every: int = 10, fidelity: float = 10.0,
    ) -> None:  # fmt: skip
        super().__init__(model, optimiser)
        self.terms, self.matching, self.temperature = terms, matching, temperature
        self.operator_every, self.fidelity = operator_every, fidelity
        self.heads = Heads(model.features)
        if terms.momentum_weight:
            self.predictor = prediction_head()
            # These stay in training mode, so their batch statistics are their own.
            self.momentum_backbone = copy.deepcopy(model.backbone).requires_grad_(False)
            self.momentum_heads = copy.deepcopy(self.heads).requires_grad_(False)

    def encoder(self) -> nn.Module:
        return self.model.backbone

    def momentum_pairs(self) -> list[tuple[nn.Module, nn.Module]]:
        if not self.terms.momentum_weight:
            return []
        return [(self.model.backbone, self.momentum_backbone), (self.heads, self.momentum_heads)]

    def measure(self, ink: Tensor) -> dict[str, Tensor]:
        with torch.set_grad_enabled(self._operators_turn()):
            energy = self.model.energy(ink)
        features = self.model(energy)
        projected = self.heads(features, self.patch_weights(energy, features))
        values = {}
        if self.terms.online_weight:
            values["online"] = _both_ways(self.terms.online, projected, projected)
        if self.terms.momentum_weight:
            with torch.no_grad():
                keys = self.momentum_heads(run_backbone(self.momentum_backbone, energy))
            values["momentum"] = _both_ways(self.terms.momentum, self.predictor(projected), keys)
        loss = self.terms.online_weight * values.get("online", 0) + self.terms.momentum_weight * values.get(
            "momentum", 0
        )
        if self._operators_turn():
            # Left to InfoNCE alone, the operator would keep stains, which tell pages apart.
            loss = loss + self.fidelity * F.mse_loss(energy, ink)
        elif self.model.operator:
            loss = loss + 0 * sum(self.model.operator.parameters())  # DDP waits for every gradient
        return {"loss": torch.as_tensor(loss), **values}

    def patch_weights(self, energy: Tensor, features: Tensor) -> Tensor | None:
        """The patches' features are computed once; matching runs the heads only, on this rank's pages."""
        if self.matching is None:
            return None
        if torch.is_inference_mode_enabled():  # validation, where there are no gradients to match by
            return energy_weights(energy)
        contrast = partial(info_nce, temperature=self.temperature, all_ranks=False)

        def loss_with(weights: Tensor) -> Tensor:
            projected = self.heads(features.detach(), weights)
            return _both_ways(contrast, projected, projected)

        return self.matching(energy_weights(energy), loss_with)

    def on_before_optimizer_step(self, optimizer: Any) -> None:
        for name, parameter in self.named_parameters():
            if name.startswith("model.operator.") != self._operators_turn():
                parameter.grad = None  # with a zero gradient, Adam would still move it

    def _operators_turn(self) -> bool:
        return self.training and bool(self.model.operator) and (self.global_step + 1) % self.operator_every == 0


def _both_ways(loss: PairLoss, queries: Tensor, keys: Tensor) -> Tensor:
    (first_queries, second_queries), (first_keys, second_keys) = queries.chunk(2), keys.chunk(2)
    return (loss(first_queries, second_keys) + loss(second_queries, first_keys)) / 2
