"""Part of Stroke Masking (POSM section 3.1), and the baseline that a model of it has to beat."""

from dataclasses import dataclass

import torch
from torch import Tensor

MASKED = -1.0  # outside the range of a scaled window


@dataclass(frozen=True)
class Masking:
    fraction: float = 0.3  # of a window's points, in one block
    probability: float = 0.75  # that a feature of a point in the block is hidden

    def __call__(self, windows: Tensor) -> Tensor:
        """Which values of (batch, size, features) to hide."""
        batch, size, _ = windows.shape
        length = max(1, round(self.fraction * size))
        starts = torch.randint(size - length + 1, (batch, 1), device=windows.device)
        offsets = torch.arange(size, device=windows.device) - starts
        in_block = (offsets >= 0) & (offsets < length)
        return in_block[..., None] & (torch.rand_like(windows) < self.probability)


def interpolate(windows: Tensor, hidden: Tensor) -> Tensor:
    """Fill hidden values linearly from the nearest visible ones, holding the value at a window's ends."""
    size = windows.shape[1]
    position = torch.arange(size, device=windows.device)[:, None].expand_as(windows)
    before = position.masked_fill(hidden, -1).cummax(1).values
    after = position.masked_fill(hidden, size).flip(1).cummin(1).values.flip(1)
    before, after = before.where(before >= 0, after), after.where(after < size, before)
    visible = windows.masked_fill(hidden, 0.5)  # the answer where nothing at all is visible
    left, right = (visible.gather(1, index.clamp(0, size - 1)) for index in (before, after))
    return left.lerp(right, (position - before) / (after - before).clamp_min(1))
