"""Fits an `Embedder`'s pooling and whitening on training files, once its network is trained."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from scribal.corpora.document import Part
from scribal.corpora.manifest import Sample, documents, evenly
from scribal.methods.embedding.content import content_directions
from scribal.methods.embedding.fusion import Embedder
from scribal.methods.embedding.streams import FusedFeatures, Segments

Read = Callable[[Sample], Part]

_FILES_FOR_AXES, _FEATURES_FOR_AXES = 48, 50_000
_MOST_SEGMENTS, _FEWEST_CLASSES = 10_000, 200  # that the whitening is fitted on
_SIMULATED_FILES = 120  # are also described as another device would give them
_DOCUMENTS_FOR_CONTENT = 600


@dataclass(frozen=True)
class Variation:
    """The training writing, pooled but not yet whitened."""

    classes: list[list[Segments]]  # of each class's documents; a sample, if the corpus is large
    originals: Segments  # a row for each of some files
    changed: Segments  # the same files as from other devices
    writer_means: dict[str, Segments]


@torch.no_grad()
def fit_back_end(model: Embedder, classes: Sequence[Sequence[Sample]], read: Read) -> None:
    """Within-class covariance normalisation (WCCN): whitening shrinks what differs within classes and between devices.

    `classes` are the files of each writer, or of each unlabelled document. Labelled files give their writer's mean.
    """
    rng = np.random.default_rng(0)
    classes = [classes[index] for index in rng.permutation(len(classes))]
    _fit_axes(model, evenly([file for own in classes for file in own], _FILES_FOR_AXES), read)
    variation = _variation(model, classes, read, rng)
    _fit_whitening(model, variation)
    if model.tuning:
        model.tuning.reset()
        model.tuning.content_axis.copy_(_content_axis(model, variation.classes))
    if model.labels:
        model.writers.copy_(model.fused(Segments.joined([variation.writer_means[label] for label in model.labels])))


def features_of_files(model: Embedder, files: Sequence[Sample], read: Read, doing: str) -> Iterator[FusedFeatures]:
    for batch in model.in_batches(files, lambda some: model.features_of([[read(file)] for file in some]), doing):
        yield from batch


def _fit_axes(model: Embedder, files: Sequence[Sample], read: Read) -> None:
    each = _FEATURES_FOR_AXES // len(files)
    sampled: dict[str, list[np.ndarray]] = {stream.name: [] for stream in model.streams}
    for features in features_of_files(model, files, read, "Fitting"):
        for name, own in sampled.items():
            values = features.streams[name].values
            own.append(values[:: len(values) // each + 1].copy())
    for stream in model.streams:
        stream.pooling.fit(model.tensor(np.concatenate(sampled[stream.name])))


def _variation(model: Embedder, classes: Sequence[Sequence[Sample]], read: Read, rng: np.random.Generator) -> Variation:
    files = [file for own in classes for file in own]
    simulated = evenly(files, min(_SIMULATED_FILES, len(files) // 2))
    originals: dict[Sample, Segments] = {}
    writer_means: dict[str, Segments] = {}
    kept: list[list[Segments]] = []
    kept_rows = 0
    extracted = features_of_files(model, files, read, "Fitting the back end")
    for own in classes:
        fewest = 2 if len(own) == 1 else 1  # a class needs two segments to differ within itself
        # Training files are what the domain weight is measured against.
        by_file = {file: model.segments(replace(next(extracted), domain_weights=[1.0]), fewest) for file in own}
        for file, segments in by_file.items():
            if file.writer:
                earlier = [writer_means[file.writer]] if file.writer in writer_means else []
                writer_means[file.writer] = Segments.joined([*earlier, segments]).mean()
            if file in simulated:
                originals[file] = segments.mean()
        if kept_rows < _MOST_SEGMENTS:
            by_document = [Segments.joined([by_file[file] for file in some]) for some in documents(own).values()]
            step = sum(map(len, by_document)) * min(len(classes), _FEWEST_CLASSES) // _MOST_SEGMENTS + 1
            kept.append([segments.thinned(step) for segments in by_document])
            kept_rows += sum(map(len, kept[-1]))

    def read_changed(file: Sample) -> Part:
        return model.crops.from_other_device(read(file), rng)

    changed = [model.segments(own).mean() for own in features_of_files(model, simulated, read_changed, "Fitting")]
    unchanged = [originals[file] for file in simulated]
    return Variation(kept, Segments.joined(unchanged), Segments.joined(changed), writer_means)


def _fit_whitening(model: Embedder, variation: Variation) -> None:
    weights = model.whitening_weights
    by_document = [segments for own in variation.classes for segments in own]
    by_class = [Segments.joined(own) for own in variation.classes]
    overall = Segments.joined([own.mean() for own in by_class]).mean()
    row_weights = torch.cat([own.weights for own in by_class])
    change_weight = weights.between_devices * row_weights.norm() / len(variation.changed) ** 0.5
    for index, stream in enumerate(model.streams):
        rows, mean = torch.cat([own.vectors[index] for own in by_class]), overall.vectors[index]
        document_means, class_means = _mean_by_row(by_document, index), _mean_by_row(by_class, index)
        deviations = rows - document_means
        deviations += weights.between_documents * (document_means - class_means)
        deviations += weights.between_classes * (class_means - mean)
        changes = variation.changed.vectors[index] - variation.originals.vectors[index]
        stream.whitening.fit(mean[0], torch.cat([row_weights * deviations, change_weight * changes]), weights.floor)


def _mean_by_row(groups: Sequence[Segments], stream: int) -> Tensor:
    """For each of the groups' rows, its group's mean in one stream."""
    return torch.cat([own.mean().vectors[stream].expand(len(own), -1) for own in groups])


def _content_axis(model: Embedder, classes: Sequence[Sequence[Segments]]) -> Tensor:
    """Reads a fused vector's place along the `content_directions`. It is zero if no class has two documents."""
    pairs = [(label, one) for label, own in enumerate(classes) if len(own) > 1 for one in own][:_DOCUMENTS_FOR_CONTENT]
    if not pairs:
        return model.writers.new_zeros(model.writers.shape[1])
    means = Segments.joined([segments.mean() for _, segments in pairs])
    labels = np.array([label for label, _ in pairs])
    directions = content_directions([own.cpu().numpy() for own in means.vectors], labels)
    by_stream = zip(model.streams, directions, strict=True)
    return torch.cat([stream.whitening.reader_of(model.tensor(direction)) for stream, direction in by_stream])
