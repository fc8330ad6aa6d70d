"""Adaptive matching (SherlockNet section IV-C): how much each patch of a view counts."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor


def energy_weights(energy: Tensor) -> Tensor:
    """(..., patches, size, size) -> (..., patches), summing to one."""
    return _normalised(energy.detach().mean((-2, -1)) + 1e-6)


@dataclass(frozen=True)
class AdaptiveMatching:
    top_k: int = 10
    boost: float = 0.1  # of a uniform weight, at each step
    boost_steps: int = 3  # steps that one gradient serves for
    prune_every: int = 10
    prune_below: float = 0.1  # of the mean change
    max_steps: int = 20

    def __call__(self, initial: Tensor, loss_with: Callable[[Tensor], Tensor]) -> Tensor:
        """Boost the patches whose weight lowers the loss most, and drop those that are never boosted."""
        patches = initial.shape[-1]
        gained, kept = torch.zeros_like(initial), torch.ones_like(initial, dtype=torch.bool)
        for step in range(self.max_steps):
            if step % self.boost_steps == 0:
                with torch.enable_grad():
                    weights = _normalised((initial + gained) * kept).requires_grad_()
                    (gradient,) = torch.autograd.grad(loss_with(weights), weights)
                best = (-gradient).masked_fill(~kept, -torch.inf).topk(min(self.top_k, patches)).indices
                boosted = torch.zeros_like(initial).scatter(-1, best, self.boost / patches)
            gained += boosted
            if (step + 1) % self.prune_every == 0:
                kept &= gained >= self.prune_below * gained.mean(-1, keepdim=True)
        return _normalised((initial + _normalised(initial + gained)) * kept)


def _normalised(weights: Tensor) -> Tensor:
    return weights / weights.sum(-1, keepdim=True)
