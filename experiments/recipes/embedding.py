"""Our best recipe for each kind: a network learns to tell writers apart by crops, then the back end is fitted."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from callbacks.tsne import TSNE
from datamodules.crops import LabelledCrops
from experiments.inputs import Inputs
from experiments.plan import Plan, Publish, inherited
from experiments.schema.embedding import EmbeddingConfig
from lightning_modules.base import Optimiser
from lightning_modules.embedding import MarginSoftmax
from scribal.corpora.corpus import derived_arrays
from scribal.corpora.document import as_ink, as_page
from scribal.corpora.manifest import Sample, evenly, grouped
from scribal.corpora.opening import corpus_scale
from scribal.errors import ScribalError
from scribal.methods.embedding.fitting import fit_back_end
from scribal.methods.embedding.fusion import Embedder
from scribal.methods.embedding.page import PageEmbedder
from scribal.methods.embedding.page_crops import typical_sizes
from scribal.methods.embedding.pen import PenEmbedder
from scribal.pages.ink import with_dark_ink
from scribal.pages.scale import rescaled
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
    variant = f"tracks {model.settings.get('scale')} {model.crops}"
    tracks = derived_arrays(corpus, files, lambda part: model.crops.track(model.prepare(part)), variant)
    return Plan(
        MarginSoftmax(model, Optimiser(**asdict(config.optimizer)), len(training), config.model.margin),
        LabelledCrops(classes, tracks, model.crops, data.augment, data.batch_size, config.seed),
        [TSNE(corpus, publish, config.run.figures_every)],
        finish=partial(fit_back_end, model, list(training.values()), corpus.read),
    )


def _model(config: EmbeddingConfig, inputs: Inputs, labels: Sequence[str]) -> Embedder:
    sample = [inputs.corpus.read(file) for file in evenly(inputs.corpus.split("train"), _FILES_MEASURED)]
    width = inherited(config.model, inputs.pretrained, ("width",)).get("width", 1.0)
    streams = asdict(config.model.streams)
    if config.kind == "pen":
        model: Embedder = PenEmbedder(labels, width, typical_interval(as_ink(ink).points() for ink in sample), streams)
    else:
        scale = corpus_scale(inputs.corpus, config.stroke_pixels)
        size, stroke = typical_sizes(with_dark_ink(rescaled(as_page(page), scale)) for page in sample)
        model = PageEmbedder(labels, width, scale, size, stroke, streams)
    if inputs.pretrained:
        assert isinstance(inputs.pretrained.model, Embedder)
        model.network.load_state_dict(inputs.pretrained.model.network.state_dict())
    return model
