"""Fits an `Embedder`'s back end once its network is trained. It reads training files only."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from scribal.corpora.manifest import Sample, evenly
from scribal.methods.embedding.embedder import Embedder

_FILES_FOR_AXES, _FEATURES_FOR_AXES = 48, 50_000
_MOST_PIECES, _FEWEST_CLASSES = 10_000, 200  # for the whitening
_VARIED_FILES, _VARIED_WEIGHT = 120, 0.5


@torch.no_grad()
def fit_back_end(model: Embedder, classes: Sequence[Sequence[Sample]], read: Callable[[Sample], np.ndarray]) -> None:
    """Whitening shrinks what differs within `classes` and between devices. Labelled files give their writer's mean."""
    rng = np.random.default_rng(0)
    classes = [classes[index] for index in rng.permutation(len(classes))]
    files = [file for own in classes for file in own]
    _fit_axes(model, [read(file) for file in evenly(files, _FILES_FOR_AXES)])

    column = {label: index for index, label in enumerate(model.labels)}
    totals, kept, rows = F.pad(model.writers, (0, 2)).zero_(), [], 0
    originals = dict.fromkeys(evenly(files, min(_VARIED_FILES, len(files) // 2)), torch.empty(0))
    local = model.local_features(map(read, tqdm(files, "Fitting the back end", delay=2, mininterval=2)))
    for own in classes:
        # Training files are what trust is measured against, and a class needs two pieces to differ within itself.
        pieces = [model.pieces(next(local)[0], trust=1, least=2 if len(own) == 1 else 1) for _ in own]
        for file, parts in zip(own, pieces, strict=True):
            if file.writer:
                totals[column[file.writer]] += parts.sum(0)
            if file in originals:
                originals[file] = parts.sum(0)
        if rows < _MOST_PIECES:
            joined = torch.cat(pieces)
            kept.append(joined[:: len(joined) * min(len(classes), _FEWEST_CLASSES) // _MOST_PIECES + 1].clone())
            rows += len(kept[-1])

    varied = model.local_features(model.crops.varied(read(file), rng) for file in originals)
    changed = torch.stack([model.pieces(*seen).sum(0) for seen in varied])
    _fit_whitening(model, kept, torch.stack(list(originals.values())), changed)
    model.writers.copy_(model.vectors(totals))


def _fit_axes(model: Embedder, files: Sequence[np.ndarray]) -> None:
    each = _FEATURES_FOR_AXES // len(files)
    local = ([own[:: len(own) // each + 1].clone() for own in streams] for streams, _ in model.local_features(files))
    for stream, features in zip(model.streams, zip(*local, strict=True), strict=True):
        stream.pooling.fit(torch.cat(features))


def _fit_whitening(model: Embedder, classes: list[Tensor], originals: Tensor, changed: Tensor) -> None:
    """All are rows of `Embedder.pieces`, or sums of them."""
    pieces, sums = torch.cat(classes), torch.stack([own.sum(0) for own in classes])
    of_class = sums.repeat_interleave(torch.tensor([len(own) for own in classes], device=sums.device), 0)
    weights = pieces[:, -1:]
    change_weight = _VARIED_WEIGHT * weights.norm() / len(changed) ** 0.5
    means = map(model.apart, (pieces, of_class, sums.sum(0, keepdim=True), originals, changed))
    for stream, own, centre, overall, before, after in zip(model.streams, *means, strict=False):
        deviations = weights * (own - centre.lerp(overall, model.between_classes))
        stream.whitening.fit(overall[0], torch.cat([deviations, change_weight * (after - before)]))
