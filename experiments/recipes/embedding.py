"""Our best recipe for each kind: a network learns to tell writers apart by crops, then the back end is fitted."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from callbacks.tsne import TSNE
from datamodules.crops import LabelledCrops
from experiments.inputs import Inputs
from experiments.plan import Plan, Publish, inherited
from experiments.schema.embedding import EmbeddingConfig
from experiments.scoring import score_held_out
from lightning_modules.base import Optimiser
from lightning_modules.embedding import MarginSoftmax
from scribal.corpora.corpus import derived_arrays
from scribal.corpora.manifest import Sample, evenly, grouped
from scribal.errors import ScribalError
from scribal.methods.embedding.embedder import Embedder, PageEmbedder, PenEmbedder
from scribal.methods.embedding.fitting import fit_back_end
from scribal.methods.embedding.page_crops import typical_sizes
from scribal.pen.timing import typical_interval

_FILES_MEASURED = 48


def train(config: EmbeddingConfig, inputs: Inputs, publish: Publish) -> Plan:
    corpus, data = inputs.corpus, config.data

    def class_of(sample: Sample) -> tuple[str, str]:
        return (sample.writer, "") if data.labels and sample.writer else ("", sample.document)

    training, validation = (grouped(corpus.split(split), class_of) for split in ("train", "val"))
    if len(training) < 2:
        raise ScribalError("Training tells writers or documents apart, so it needs at least two. Give more data.")
    model = _model(config, inputs, sorted({sample.writer for sample in corpus.split("train")} - {""}))
    classes = {
        "train": dict(enumerate(training.values())),
        "val": {label: validation[name] for label, name in enumerate(training) if name in validation},
    }
    files = [file for split in classes.values() for own in split.values() for file in own]
    tracks = derived_arrays(corpus, files, model.crops.track, f"tracks {inputs.scale} {model.crops}")
    return Plan(
        MarginSoftmax(model, Optimiser(**asdict(config.optimizer)), len(training), config.model.margin),
        LabelledCrops(classes, tracks, model.crops, data.augment, data.batch_size, config.seed),
        [TSNE(corpus, publish, config.run.figures_every)],
        partial(score_held_out, corpus=corpus, config=config),
        partial(fit_back_end, model, list(training.values()), corpus.read),
    )


def _model(config: EmbeddingConfig, inputs: Inputs, labels: Sequence[str]) -> Embedder:
    sample = map(inputs.corpus.read, evenly(inputs.corpus.split("train"), _FILES_MEASURED))
    width = inherited(config.model, inputs.pretrained, ("width",)).get("width", 1.0)
    if config.kind == "pen":
        model: Embedder = PenEmbedder(labels, width, typical_interval(sample))
    else:
        model = PageEmbedder(labels, width, inputs.scale, *typical_sizes(sample))
    if inputs.pretrained:
        model.network.load_state_dict(inputs.pretrained.model.network.state_dict())
    return model
