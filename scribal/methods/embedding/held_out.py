"""Tunes a fitted `Embedder` on the validation split. The network has learnt the training files too well to judge by."""

from collections.abc import Sequence

import numpy as np
import torch

from scribal.corpora.manifest import Sample, grouped
from scribal.encoding.vectors import unit
from scribal.methods.embedding.backend import cohort_of, content_likeness, hubness
from scribal.methods.embedding.fitting import Read, features_of_files
from scribal.methods.embedding.fusion import Embedder
from scribal.methods.embedding.streams import Segments
from scribal.methods.embedding.tuning import Trials, tuned

FEWEST_WRITERS = 20  # with fewer, the choice would be noise
_MOST_FILES = 1000


@torch.no_grad()
def tune_on(model: Embedder, held_out: Sequence[Sample], read: Read) -> bool:
    """Whether there was enough to tune on. Files by the model's writers are identified; others search each other."""
    files, are_known = _usable(held_out, model.labels)
    if model.tuning is None or len({file.writer for file in files}) < FEWEST_WRITERS:
        return False
    means = [model.segments(own).mean() for own in features_of_files(model, files, read, "Tuning on val")]
    pooled = Segments.joined(means)
    vectors, axis = model.fused(pooled).cpu().numpy(), model.tuning.content_axis.cpu().numpy()
    trials = _trials(model, files, vectors, _standardised(axis, vectors), are_known)
    log_factors, discounts = tuned(trials, model.shares().cpu().numpy())

    model.tuning.set("log_factors", log_factors)
    model.tuning.set("discounts", discounts)
    model.tuning.set("content_axis", _standardised(axis, model.fused(pooled).cpu().numpy()))
    writers = model.writers.cpu().numpy().copy()
    for columns, log_factor in zip(model.stream_columns().values(), log_factors, strict=True):
        writers[:, columns] *= np.exp(log_factor / 2)
    model.writers.copy_(model.tensor(unit(writers)))
    return True


def _usable(held_out: Sequence[Sample], labels: Sequence[str]) -> tuple[list[Sample], bool]:
    """The files that have a right answer, whole writers at a time, and whether their writers are among the labels."""
    by_writer = grouped((file for file in held_out if file.writer), lambda file: file.writer)
    known = [by_writer[label] for label in labels if label in by_writer]
    groups = known or [own for own in by_writer.values() if len({file.document for file in own}) > 1]
    each = _MOST_FILES // FEWEST_WRITERS
    return [file for own in groups for file in own[:: len(own) // each + 1]][:_MOST_FILES], bool(known)


def _standardised(axis: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Scaled so that a typical one of these vectors lies at 4 or -4, and nearly all are clipped to an end."""
    return 4 * axis / max(float(np.abs(vectors @ axis).mean()), 1e-12)


def _trials(model: Embedder, files: Sequence[Sample], vectors: np.ndarray, axis: np.ndarray, are_known: bool) -> Trials:
    writers = np.array([file.writer for file in files])
    if are_known:
        candidates = model.writers.cpu().numpy()
        same_writer = genuine = writers[:, None] == np.array(model.labels)
        crowding = hubness(candidates, cohort_of(candidates))
    else:
        candidates, documents = vectors, np.array([file.document for file in files])
        same_writer = writers[:, None] == writers
        genuine = same_writer & (documents[:, None] != documents)
        crowding = np.zeros(len(candidates))
    products = np.stack([vectors[:, own] @ candidates[:, own].T for own in model.stream_columns().values()])
    return Trials(products, content_likeness(vectors, candidates, axis), crowding, genuine, ~same_writer)
