"""Labelled documents that are probably by someone else."""

import torch
from torch import Tensor

_CLEAR_MATCH = 0.5  # of the similarity of a typical writer's two most alike documents


def suspect_documents(vectors: Tensor, writers: Tensor) -> Tensor:
    """Which of (documents, dimensions) unit vectors to distrust, given their writers' numbers.

    A suspect matches none of its writer's other documents although some of those match each other, and it matches
    another writer's better. The last condition spares a writer who simply has two styles.
    """
    own, rival = torch.empty(2, len(vectors), device=vectors.device)
    for rows in torch.arange(len(vectors), device=vectors.device).split(512):
        similarity, same = vectors[rows] @ vectors.T, writers[rows, None] == writers
        rival[rows] = similarity.masked_fill(same, -1).amax(1)
        same[torch.arange(len(rows)), rows] = False
        own[rows] = similarity.masked_fill(~same, -1).amax(1)
    best = own.new_full((int(writers.max()) + 1,), -1).scatter_reduce(0, writers, own, "amax")[writers]
    if not (best > 0).any():
        return torch.zeros_like(writers, dtype=torch.bool)
    clear = _CLEAR_MATCH * best[best > 0].median()
    return (best > clear) & (own < _CLEAR_MATCH * best) & (rival > own) & (rival > clear)
