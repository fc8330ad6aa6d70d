"""Self-supervised losses over (batch, dimensions) embeddings, in which row i of each argument is the same page."""

from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.nn import functional as F


def info_nce(queries: Tensor, keys: Tensor, temperature: float, all_ranks: bool = True) -> Tensor:
    """Each query must pick its own key from those of the whole batch, on all ranks."""
    own = torch.arange(len(queries), device=queries.device)
    if all_ranks and distributed.is_initialized():
        keys, own = from_all_ranks(keys.float()), own + distributed.get_rank() * len(queries)
    with torch.autocast(queries.device.type, enabled=False):
        return F.cross_entropy(F.normalize(queries.float()) @ F.normalize(keys.float()).T / temperature, own)


class KeyQueue(nn.Module):
    """MoCo's queue (He et al., 2020): the latest keys of the momentum branch, as further negatives.

    Handwriting corpora are small, so a query's own document is often in the queue. Those keys are passed over.
    """

    keys: Tensor  # (size, dimensions), of unit length, the newest first
    documents: Tensor  # (size,); -1 while the place is empty

    def __init__(self, size: int, dimensions: int, temperature: float) -> None:
        super().__init__()
        self.temperature = temperature
        self.register_buffer("keys", torch.zeros(size, dimensions))
        self.register_buffer("documents", torch.full((size,), -1))

    def forward(self, queries: Tensor, keys: Tensor, documents: Tensor) -> Tensor:
        """InfoNCE against this batch's keys and the queue's. `documents` numbers the rows."""
        with torch.autocast(queries.device.type, enabled=False):
            candidates = torch.cat([F.normalize(keys.float()), self.keys])
            logits = F.normalize(queries.float()) @ candidates.T / self.temperature
        unusable = (self.documents < 0) | (self.documents == documents[:, None])
        logits = torch.cat([logits[:, : len(keys)], logits[:, len(keys) :].masked_fill(unusable, -torch.inf)], 1)
        return F.cross_entropy(logits, torch.arange(len(queries), device=queries.device))

    @torch.no_grad()
    def push(self, keys: Tensor, documents: Tensor) -> None:
        """All ranks push all ranks' keys, so their queues stay alike."""
        size = len(self.keys)
        self.keys.copy_(torch.cat([F.normalize(from_all_ranks(keys.float())), self.keys])[:size])
        self.documents.copy_(torch.cat([from_all_ranks(documents), self.documents])[:size])


def byol(predictions: Tensor, targets: Tensor) -> Tensor:
    """The squared distance between unit vectors (Grill et al., 2020)."""
    return 2 - 2 * F.cosine_similarity(predictions.float(), targets.float()).mean()


def barlow_twins(first: Tensor, second: Tensor, redundancy: float = 0.005) -> Tensor:
    """How far the views' cross-correlation is from the identity (Zbontar et al., 2021)."""
    with torch.autocast(first.device.type, enabled=False):
        first, second = (F.batch_norm(from_all_ranks(z.float()), None, None, training=True) for z in (first, second))
        errors = (first.T @ second / len(first) - torch.eye(first.shape[1], device=first.device)).square()
        return (1 - redundancy) * errors.trace() + redundancy * errors.sum()


def from_all_ranks(rows: Tensor) -> Tensor:
    """Every rank's rows, in rank order. Gradients flow back to the rank that made them."""
    return _Gather.apply(rows) if distributed.is_initialized() else rows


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
