"""What a run starts from: its corpus, split and checked, and its pretrained model."""

from dataclasses import dataclass
from pathlib import Path

from experiments.schema import Config
from experiments.schema.sherlock import FinetuneData, PageData
from scribal.corpora.checks import without_seen, without_unanswerable
from scribal.corpora.corpus import Corpus, decode_pen, load_corpus
from scribal.corpora.corruption import damaged, forged
from scribal.corpora.fha import cropped, spliced
from scribal.corpora.layouts import expected_layout, find_manifest
from scribal.corpora.pages import corpus_scale, load_pages
from scribal.corpora.splits import TRAITS, split_for, with_labelled_documents
from scribal.corpora.synthetic import synthetic_corpus
from scribal.errors import ScribalError
from scribal.recognition.bundle import Bundle, load_bundle


@dataclass(frozen=True)
class Inputs:
    corpus: Corpus
    pretrained: Bundle | None
    trained_on: frozenset[str]  # the contents of the training files, before any splicing or damage
    scale: float = 1.0  # of pages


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
    if config.kind == "page":
        scale = getattr(data, "scale", None) or corpus_scale(manifest, config.stroke_pixels)
        corpus = load_pages(manifest, scale)
    else:
        scale, corpus = 1.0, load_corpus(manifest, decode_pen, "pen")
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
    trained_on = frozenset(sample.content for sample in corpus.split("train"))
    trained_on |= pretrained.trained_on if pretrained else frozenset()
    return Inputs(
        _derived(corpus, data, scale) if isinstance(data, PageData) else corpus, pretrained, trained_on, scale
    )


def _derived(corpus: Corpus, data: PageData, scale: float) -> Corpus:
    if data.fha == "splice":
        corpus = spliced(corpus, data.fha_pages, data.fha_lines, data.corruption_seed)
    elif data.fha == "crop":
        corpus = cropped(corpus, data.fha_lines)
    if isinstance(data, FinetuneData) and data.forgery:
        outsiders = load_pages(find_manifest(Path(data.forgers).expanduser(), "page"), scale) if data.forgers else None
        corpus = forged(corpus, data.forgery, data.corruption_seed, outsiders)
    return damaged(corpus, data.damage, data.corruption_seed) if data.damage else corpus


def _unusable(corpus: Corpus, problem: str, remedy: str) -> ScribalError:
    return ScribalError("\n".join([problem, *(f"  {note}" for note in corpus.notes), remedy]))
