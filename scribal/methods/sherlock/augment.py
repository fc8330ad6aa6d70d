"""Augmentations on whole batches of bags of patches, (bags, patches, size, size) in [0, 1].

A bag is one view of one page, and all its patches are changed alike. Strengths run from 0 (off) to 1.
"""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor
from torch.nn import functional as F


def augment(bags: Tensor, strengths: Mapping[str, float]) -> Tensor:
    for name, change in AUGMENTATIONS.items():
        if strength := strengths.get(name):
            bags = change(bags, strength)
    return bags.clamp(0, 1)


def _uniform(bags: Tensor, low: float = -1.0) -> Tensor:
    return torch.empty(len(bags), 1, 1, 1, device=bags.device).uniform_(low, 1)


def _flip(bags: Tensor, strength: float) -> Tensor:
    return torch.where(_uniform(bags, 0) < strength / 2, bags.flip(-1), bags)


def _warp(bags: Tensor, matrices: Tensor) -> Tensor:
    grid = F.affine_grid(F.pad(matrices, (0, 1)), list(bags.shape), align_corners=False)
    return F.grid_sample(bags, grid, align_corners=False)


def _affine(bags: Tensor, strength: float) -> Tensor:
    jitter = torch.empty(len(bags), 2, 2, device=bags.device).uniform_(-1, 1)
    return _warp(bags, torch.eye(2, device=bags.device) + 0.3 * strength * jitter)


def _crop(bags: Tensor, strength: float) -> Tensor:
    return _warp(bags, torch.eye(2, device=bags.device) * (1 - 0.5 * strength * _uniform(bags, 0)[:, 0]))


def _blur(bags: Tensor, strength: float) -> Tensor:
    return _smoothed(bags, 2 * strength * _uniform(bags, 0) + 0.05)


def _smoothed(bags: Tensor, sigma: Tensor) -> Tensor:
    position = torch.arange(bags.shape[-1], device=bags.device)
    gaussian = (-0.5 * ((position[:, None] - position) / sigma) ** 2).clamp_min(-30).softmax(-1)
    return gaussian @ bags @ gaussian.mT


def _pen(bags: Tensor, strength: float) -> Tensor:
    """A broader or finer pen. Pages are most easily told apart by their pen, which a writer may change."""
    soft = _smoothed(bags, torch.ones_like(bags[:, :1, :1, :1]))
    edge = 0.45 - 0.3 * strength * _uniform(bags)  # the level of the blurred ink at which the new stroke ends
    near_ink = soft > 0.02
    redrawn = soft.sub_(edge - 1 / 6).mul_(3).clamp_(0, 1).mul_(near_ink)  # half dark at the edge
    return bags.lerp(redrawn, _uniform(bags, 0.5))


def _mixup(bags: Tensor, strength: float) -> Tensor:
    """A ghost of another page, as bleed-through would leave."""
    return bags.lerp(bags.roll(1, 0), 0.5 * strength * _uniform(bags, 0))


def _colour(bags: Tensor, strength: float) -> Tensor:
    """Pages are grey by now, where another colour of ink is another tone curve."""
    return bags ** (3 ** (strength * _uniform(bags)))


def _brightness(bags: Tensor, strength: float) -> Tensor:
    return bags * (1 + 0.5 * strength * _uniform(bags))


def _noise(bags: Tensor, strength: float) -> Tensor:
    return bags + 0.3 * strength * _uniform(bags, 0) * torch.randn_like(bags)


AUGMENTATIONS: dict[str, Callable[[Tensor, float], Tensor]] = {
    "flip": _flip,
    "affine": _affine,
    "crop": _crop,
    "pen": _pen,
    "blur": _blur,
    "mixup": _mixup,
    "colour": _colour,
    "brightness": _brightness,
    "noise": _noise,
}
