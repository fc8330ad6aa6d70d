"""Adaptive matching (SherlockNet section IV-C): how much each patch of a view counts."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from scribal.methods.sherlock.losses import info_nce


def energy_weights(energy: Tensor) -> Tensor:
    """(..., patches, size, size) -> (..., patches), summing to one."""
    return _normalised(energy.detach().mean((-2, -1)) + 1e-6)


@dataclass(frozen=True)
class AdaptiveMatching:
    """The search for patch weights. The defaults are the paper's (section V-A3), where its text keeps them."""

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


def half_view_loss(
    project: Callable[[Tensor], Tensor], features: Tensor, weights: Tensor, temperature: float
) -> Tensor:
    """What matching lowers: InfoNCE between the two halves of each view, among this rank's documents.

    `features` is (2 * documents, patches, features), first views and then second views, and `weights` is its first
    two axes. A view never meets its partner here. Weights tuned on the pairs that training then scores would find
    them even in pure noise, and leave the backbone little to learn.
    """
    patches = features.shape[1]
    is_left = torch.arange(patches, device=features.device) < patches // 2
    by_half = _normalised(weights[:, None] * torch.stack([is_left, ~is_left]))
    left, right = project(by_half.to(features.dtype) @ features).unbind(1)
    views = zip(left.chunk(2), right.chunk(2), strict=True)
    return torch.stack([info_nce(*halves, temperature, all_ranks=False) for halves in views]).mean()


def _normalised(weights: Tensor) -> Tensor:
    return weights / weights.sum(-1, keepdim=True).clamp_min(1e-9)  # pruning can empty half a view
