"""Path signatures: the iterated integrals of the few steps around each point, painted where that point lies."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from scribal.methods.crop_networks.pieces import Pieces

_TYPICAL_PATH = 0.5  # letters that the pen travels in a signature's four steps
_DOTS = 4  # painted along each step, to leave no gaps


def signature_length(level: int) -> int:
    return 2 ** (level + 1) - 1


def signature(steps: Sequence[Tensor], level: int) -> list[Tensor]:
    """Of the path made of these straight steps, each (..., 2). Term k is (..., 2 ** k), from k = 0."""
    terms = [steps[0].new_full((*steps[0].shape[:-1], 2**order), float(order == 0)) for order in range(level + 1)]
    for step in steps:
        for order in range(level, 0, -1):  # Chen's identity, in Horner's form
            added = terms[0]
            for lower in range(1, order + 1):
                added = (added[..., None] * step[..., None, :]).flatten(-2) / (order - lower + 1) + terms[lower]
            terms[order] = added
    return terms


def local_signatures(pieces: Pieces, level: int) -> Tensor:
    """(n, points, signature_length): of the two steps before each point and the two after it, as far as the line goes.

    Each term's root brings it to the range of the first, in place of the paper's histogram equalisation.
    """
    steps = _steps(pieces) / _TYPICAL_PATH
    joined = pieces.joined[..., None]

    def shifted(values: Tensor, points: int) -> Tensor:
        return F.pad(values, (0, 0, -points, points))

    path = [shifted(steps, -1) * joined, steps, shifted(steps, 1), shifted(steps, 2) * shifted(joined, 1)]
    terms = signature(path, level)
    for order in range(2, level + 1):
        terms[order] = terms[order].sign() * (math.factorial(order) * terms[order].abs()) ** (1 / order)
    return torch.cat(terms, 2)


def painted(pieces: Pieces, level: int, side: int, canvas: int) -> Tensor:
    """(n, signature_length, canvas, canvas). Each piece is fitted into the middle `side` pixels, keeping its shape."""
    count, device, kept = len(pieces.xy), pieces.xy.device, pieces.kept[..., None]
    low = pieces.xy.masked_fill(~kept, torch.inf).amin(1, keepdim=True)
    high = pieces.xy.masked_fill(~kept, -torch.inf).amax(1, keepdim=True)
    zoom = (side - 1) / (high - low).amax(2, keepdim=True).clamp_min(1e-3)
    ends = (pieces.xy - (low + high) / 2) * zoom + canvas / 2
    shares = torch.arange(_DOTS, device=device)[:, None, None, None] / _DOTS
    x, y = (ends - shares * _steps(pieces) * zoom).long().clamp(0, canvas - 1).unbind(3)
    pixels = ((torch.arange(count, device=device)[:, None] * canvas + y) * canvas + x).flatten()

    values = (local_signatures(pieces, level) * kept).flatten(0, 1).repeat(_DOTS, 1)
    sums = values.new_zeros(count * canvas**2, values.shape[1]).index_add_(0, pixels, values)
    means = sums / sums[:, :1].clamp_min(1)  # term 0 is 1, so it has counted the dots
    return means.view(count, canvas, canvas, -1).permute(0, 3, 1, 2)


def _steps(pieces: Pieces) -> Tensor:
    """(n, points, 2): the line to each point, or zero."""
    return pieces.xy.diff(dim=1, prepend=pieces.xy[:, :1]) * pieces.joined[..., None]
