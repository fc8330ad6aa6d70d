"""The heads that pretraining puts on a backbone and then discards (SherlockNet section IV-C)."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

HIDDEN, EMBEDDING = 512, 128


def mlp(*widths: int) -> nn.Sequential:
    """Each layer is dense and normalised, as in the paper."""
    layers = nn.Sequential()
    for inputs, outputs in pairwise(widths):
        layers.extend([nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU()])
    return layers[:-1]


class Heads(nn.Module):
    """The patch head, which makes one vector of a view's weighted patches, then the three-layer projection head."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.patch = mlp(features, HIDDEN).append(nn.ReLU())
        self.projection = mlp(HIDDEN, HIDDEN, HIDDEN, EMBEDDING)

    def forward(self, features: Tensor, weights: Tensor | None = None) -> Tensor:
        """(views, patches, features) and weights (views, patches), uniform if None -> (views, EMBEDDING)."""
        pooled = features.mean(1) if weights is None else (weights[:, None] @ features)[:, 0]
        return self.projection(self.patch(pooled))

    @torch.no_grad()
    def frozen(self, dtype: torch.dtype) -> Callable[[Tensor], Tensor]:
        """Both heads as they are in eval mode, for pooled features. BatchNorm is folded into the dense layers."""
        layers: list[Any] = [*self.patch, *self.projection]
        folded = []
        for dense, norm in zip(layers[::3], layers[1::3], strict=True):
            factor = norm.weight * (norm.running_var + norm.eps).rsqrt()
            weight, bias = dense.weight * factor[:, None], norm.bias - factor * norm.running_mean
            folded.append((weight.to(dtype), bias.to(dtype)))

        def project(pooled: Tensor) -> Tensor:
            for weight, bias in folded[:-1]:
                pooled = F.linear(pooled, weight, bias).relu()
            return F.linear(pooled, *folded[-1])

        return project


def prediction_head() -> nn.Sequential:
    return mlp(EMBEDDING, HIDDEN, EMBEDDING)
