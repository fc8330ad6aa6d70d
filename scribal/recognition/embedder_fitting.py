"""Fits an `Embedder`'s back end once its network is trained. It reads training files only."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from scribal.corpora.manifest import Sample, evenly
from scribal.recognition.embedder import Embedder

_FILES_FOR_AXES, _FEATURES_FOR_AXES = 64, 50_000
_MOST_PIECES, _FEWEST_CLASSES = 10_000, 200  # for the whitening
_BETWEEN_CLASSES = 0.3  # how much of a class's own mean stays in the deviations that whitening shrinks


@torch.no_grad()
def fit_back_end(model: Embedder, classes: Sequence[Sequence[Sample]], read: Callable[[Sample], np.ndarray]) -> None:
    """Whitening shrinks what differs within `classes`. Files with a writer also give that writer's mean."""
    _fit_axes(model, [read(file) for file in evenly([file for own in classes for file in own], _FILES_FOR_AXES)])
    column = {label: index for index, label in enumerate(model.labels)}
    totals, kept, rows = F.pad(model.writers, (0, 1)).zero_(), [], 0
    order = [classes[index] for index in np.random.default_rng(0).permutation(len(classes))]
    files = [file for own in order for file in own]
    local = model.local_features(read(file) for file in tqdm(files, "Fitting the back end", delay=2, mininterval=2))
    for own in order:
        pieces = [model.pieces(next(local), least=2 if len(own) == 1 else 1) for _ in own]
        for file, parts in zip(own, pieces, strict=True):
            if file.writer:
                totals[column[file.writer]] += parts.sum(0)
        if rows < _MOST_PIECES:
            joined = torch.cat(pieces)
            kept.append(joined[:: len(joined) * min(len(classes), _FEWEST_CLASSES) // _MOST_PIECES + 1].clone())
            rows += len(kept[-1])
    _fit_whitening(model, kept)
    model.writers.copy_(model.vectors(totals))


def _fit_axes(model: Embedder, files: Sequence[np.ndarray]) -> None:
    each = _FEATURES_FOR_AXES // len(files)
    local = ([own[:: len(own) // each + 1].clone() for own in streams] for streams in model.local_features(files))
    for stream, features in zip(model.streams, zip(*local, strict=True), strict=True):
        stream.pooling.fit(torch.cat(features))


def _fit_whitening(model: Embedder, classes: Sequence[Tensor]) -> None:
    pieces, sums = torch.cat(list(classes)), torch.stack([own.sum(0) for own in classes])
    counts = torch.tensor([len(own) for own in classes], device=sums.device)
    means = (model.apart(rows) for rows in (pieces, sums.repeat_interleave(counts, 0), sums.sum(0, keepdim=True)))
    for stream, own, of_class, overall in zip(model.streams, *means, strict=True):
        stream.whitening.fit(overall[0], (own - of_class.lerp(overall, _BETWEEN_CLASSES)) * pieces[:, -1:])
