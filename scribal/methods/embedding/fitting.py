"""Fits an `Embedder`'s pooling and whitening once its network is trained. It reads training files only."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch

from scribal.corpora.document import Part
from scribal.corpora.manifest import Sample, evenly
from scribal.methods.embedding.fusion import Embedder
from scribal.methods.embedding.streams import FusedFeatures, Segments

Read = Callable[[Sample], Part]

_FILES_FOR_AXES, _FEATURES_FOR_AXES = 48, 50_000
_MOST_SEGMENTS, _FEWEST_CLASSES = 10_000, 200  # that the whitening is fitted on
_SIMULATED_FILES = 120  # are also described as another device would give them
_DEVICE_WEIGHT = 0.5  # of those changes beside the classes' own variation; chosen on the validation splits


@torch.no_grad()
def fit_back_end(model: Embedder, classes: Sequence[Sequence[Sample]], read: Read) -> None:
    """Within-class covariance normalisation (WCCN): whitening shrinks what differs within classes and between devices.

    `classes` are the files of each writer, or of each unlabelled document. Labelled files give their writer's mean.
    """
    rng = np.random.default_rng(0)
    classes = [classes[index] for index in rng.permutation(len(classes))]
    files = [file for own in classes for file in own]
    _fit_axes(model, evenly(files, _FILES_FOR_AXES), read)

    simulated = evenly(files, min(_SIMULATED_FILES, len(files) // 2))
    originals: dict[Sample, Segments] = {}
    writer_means: dict[str, Segments] = {}
    kept: list[Segments] = []
    kept_rows = 0
    extracted = _features(model, files, read, "Fitting the back end")
    for own in classes:
        fewest = 2 if len(own) == 1 else 1  # a class needs two segments to differ within itself
        # Training files are what the domain weight is measured against.
        by_file = [model.segments(replace(next(extracted), domain_weights=[1.0]), fewest) for _ in own]
        for file, segments in zip(own, by_file, strict=True):
            if file.writer:
                earlier = [writer_means[file.writer]] if file.writer in writer_means else []
                writer_means[file.writer] = Segments.joined([*earlier, segments]).mean()
            if file in simulated:
                originals[file] = segments.mean()
        if kept_rows < _MOST_SEGMENTS:
            joined = Segments.joined(by_file)
            kept.append(joined.thinned(len(joined) * min(len(classes), _FEWEST_CLASSES) // _MOST_SEGMENTS + 1))
            kept_rows += len(kept[-1])

    from_other_devices = _features(model, simulated, lambda file: model.crops.from_other_device(read(file), rng))
    changed = Segments.joined([model.segments(features).mean() for features in from_other_devices])
    _fit_whitening(model, kept, Segments.joined([originals[file] for file in simulated]), changed)
    if model.labels:
        model.writers.copy_(model.fused(Segments.joined([writer_means[label] for label in model.labels])))


def _features(model: Embedder, files: Sequence[Sample], read: Read, doing: str = "Fitting") -> Iterator[FusedFeatures]:
    for batch in model.in_batches(files, lambda some: model.features_of([[read(file)] for file in some]), doing):
        yield from batch


def _fit_axes(model: Embedder, files: Sequence[Sample], read: Read) -> None:
    each = _FEATURES_FOR_AXES // len(files)
    sampled: dict[str, list[np.ndarray]] = {stream.name: [] for stream in model.streams}
    for features in _features(model, files, read):
        for name, own in sampled.items():
            values = features.streams[name].values
            own.append(values[:: len(values) // each + 1].copy())
    for stream in model.streams:
        stream.pooling.fit(model.tensor(np.concatenate(sampled[stream.name])))


def _fit_whitening(model: Embedder, classes: list[Segments], originals: Segments, changed: Segments) -> None:
    segments = Segments.joined(classes)
    overall = segments.mean()
    class_means = Segments.joined([own.mean() for own in classes])
    class_sizes = torch.tensor([len(own) for own in classes], device=model.device)
    change_weight = _DEVICE_WEIGHT * segments.weights.norm() / len(changed) ** 0.5
    for index, stream in enumerate(model.streams):
        mean = overall.vectors[index]
        centres = class_means.vectors[index].lerp(mean, model.between_classes).repeat_interleave(class_sizes, 0)
        within_classes = segments.weights * (segments.vectors[index] - centres)
        between_devices = change_weight * (changed.vectors[index] - originals.vectors[index])
        stream.whitening.fit(mean[0], torch.cat([within_classes, between_devices]))
