"""Self-supervised losses over (batch, dimensions) embeddings, in which row i of each argument is the same page."""

from typing import Any

import torch
from torch import Tensor, distributed
from torch.nn import functional as F


def info_nce(queries: Tensor, keys: Tensor, temperature: float, all_ranks: bool = True) -> Tensor:
    """Each query must pick its own key from those of the whole batch, on all ranks."""
    own = torch.arange(len(queries), device=queries.device)
    if all_ranks and distributed.is_initialized():
        keys, own = from_all_ranks(keys), own + distributed.get_rank() * len(queries)
    with torch.autocast(queries.device.type, enabled=False):
        return F.cross_entropy(F.normalize(queries.float()) @ F.normalize(keys.float()).T / temperature, own)


def byol(predictions: Tensor, targets: Tensor) -> Tensor:
    return 2 - 2 * F.cosine_similarity(predictions.float(), targets.float()).mean()


def barlow_twins(first: Tensor, second: Tensor, redundancy: float = 0.005) -> Tensor:
    with torch.autocast(first.device.type, enabled=False):
        first, second = (F.batch_norm(from_all_ranks(z.float()), None, None, training=True) for z in (first, second))
        errors = (first.T @ second / len(first) - torch.eye(first.shape[1], device=first.device)).square()
        return (1 - redundancy) * errors.trace() + redundancy * errors.sum()


def from_all_ranks(rows: Tensor) -> Tensor:
    """Every rank's rows, in rank order. Gradients flow back to the rank that made them."""
    return _Gather.apply(rows.float()) if distributed.is_initialized() else rows


class _Gather(torch.autograd.Function):
    @staticmethod
    def forward(_context: Any, rows: Tensor) -> Tensor:
        parts = [torch.empty_like(rows) for _ in range(distributed.get_world_size())]
        distributed.all_gather(parts, rows.contiguous())
        return torch.cat(parts)

    @staticmethod
    def backward(_context: Any, gradient: Tensor) -> Tensor:
        total = gradient.contiguous().clone()
        distributed.all_reduce(total)
        return total.chunk(distributed.get_world_size())[distributed.get_rank()]
