"""What a run starts from: its corpus, split and checked, and its pretrained model."""

from dataclasses import dataclass
from pathlib import Path

from experiments.schema import Config
from scribal.corpora.checks import without_seen, without_unanswerable
from scribal.corpora.corpus import Corpus, decode_pen, load_corpus
from scribal.corpora.layouts import expected_layout, find_manifest
from scribal.corpora.splits import TRAITS, split_for, with_labelled_documents
from scribal.corpora.synthetic import synthetic_corpus
from scribal.errors import ScribalError
from scribal.recognition.bundle import Bundle, load_bundle


@dataclass(frozen=True)
class Inputs:
    corpus: Corpus
    pretrained: Bundle | None


def load_inputs(config: Config) -> Inputs:
    data, task = config.data, config.target()
    pretrained = load_bundle(config.model.pretrained) if config.model.pretrained else None
    if pretrained and pretrained.model.kind != config.kind:
        raise ScribalError(
            f"{config.model.pretrained} is a {pretrained.model.kind} model, but {config.experiment} needs a "
            f"{config.kind} model. Give a bundle from {config.pretraining or config.experiment}."
        )
    source = Path(data.path).expanduser() if data.path else synthetic_corpus(config.kind, data.synthetic_writers)
    manifest = split_for(find_manifest(source, config.kind, data.corpus), task, data.split_seed)
    corpus = load_corpus(manifest, decode_pen, "pen")
    if not corpus.split("train") and task not in TRAITS:
        raise _unusable(corpus, f"{source} leaves nothing to train on.", expected_layout(config.kind, data.corpus))
    if count := getattr(data, "labelled_documents", None):
        corpus = with_labelled_documents(corpus, count, data.split_seed)
    if pretrained:
        corpus = without_seen(corpus, pretrained.trained_on)
    if task:
        corpus = without_unanswerable(corpus, task)
        if len({getattr(sample, task) for sample in corpus.split("train")}) < 2:
            remedy = f"Give a manifest with a '{task}' column, or a corpus that has these labels."
            raise _unusable(corpus, f"{source} has fewer than two different {task} labels to train on.", remedy)
    return Inputs(corpus, pretrained)


def _unusable(corpus: Corpus, problem: str, remedy: str) -> ScribalError:
    return ScribalError("\n".join([problem, *(f"  {note}" for note in corpus.notes), remedy]))
