"""What a run starts from: its corpus, split and checked, and the stored model that it builds on or scores."""

from dataclasses import dataclass

from experiments.finding import finder_of
from experiments.schema import Config
from experiments.schema.common import Corruption
from scribal.corpora.checks import SCORED, without_copies, without_seen, without_unanswerable
from scribal.corpora.corpus import Corpus
from scribal.corpora.corruption import damaged, forged
from scribal.corpora.fha import cropped, spliced
from scribal.corpora.layouts import expected_layout
from scribal.corpora.opening import at_scale, combined, corpus_scale, open_corpus
from scribal.corpora.splits import TRAITS, with_labelled_documents, with_trait_validation
from scribal.errors import ScribalError
from scribal.evaluation.protocol import protocol_of, scored_samples
from scribal.methods.registry import entry_for
from scribal.recognition.bundle import Bundle, load_bundle


@dataclass(frozen=True)
class Inputs:
    corpus: Corpus
    pretrained: Bundle | None
    trained_on: frozenset[str]  # the contents of the training files, before any splicing or damage
    finder: int = 0  # `Method.finder` of the model to be made


def load_inputs(config: Config, scored: Bundle | None = None, first_format: bool = False) -> Inputs:
    """With a `scored` model nothing is trained. `first_format` splits the data as a run folder of format 1 has it."""
    stored, entry = scored or _pretrained(config), entry_for(config.experiment)
    task = config.target()
    learns_labels = entry.load().classifies and not scored
    corpus = _opened(config, None if first_format and not learns_labels else task)
    if not first_format:
        corpus = with_trait_validation(corpus, task, config.data.split_seed)
    if entry.trains and not scored and not corpus.split("train") and task not in TRAITS:
        remedy = expected_layout(config.kind, config.data.corpus)
        raise _unusable(corpus, f"{_source(config)} leaves nothing to train on.", remedy)
    if count := getattr(config.data, "labelled_documents", None):
        corpus = with_labelled_documents(corpus, count, config.data.split_seed)
    if stored:
        corpus = without_seen(corpus, stored.trained_on)
    if task and learns_labels:
        corpus = without_unanswerable(corpus, task) if first_format else _labelled(corpus, task)
        if len({getattr(sample, task) for sample in corpus.split("train")}) < 2:
            remedy = f"Give a manifest with a '{task}' column, or a corpus that has these labels."
            problem = f"{_source(config)} has fewer than two different {task} labels to train on."
            raise _unusable(corpus, problem, remedy)
    if not first_format:
        _refuse_unscorable(corpus, config, must_score=bool(scored) or not entry.trains)

    trained_on = frozenset(sample.content for sample in corpus.split("train"))
    trained_on |= stored.trained_on if stored else frozenset()
    if isinstance(config.data, Corruption):
        corpus = _corrupted(corpus, config, config.data)
    return Inputs(corpus, stored, trained_on, finder_of(config, stored.model if stored else None))


def _pretrained(config: Config) -> Bundle | None:
    if not config.pretrained:
        return None
    bundle = load_bundle(config.pretrained)
    if bundle.model.kind != config.kind:
        raise ScribalError(
            f"{config.pretrained} is a {bundle.model.kind} model, but {config.experiment} needs a "
            f"{config.kind} model. Give a bundle from {config.pretraining or config.experiment}."
        )
    return bundle


def _opened(config: Config, task: str | None) -> Corpus:
    data, paths = config.data, config.data.paths()
    corpora = [
        open_corpus(
            path,
            config.kind,
            task,
            layout=data.corpus,
            protocol=data.protocol,
            split_seed=data.split_seed,
            synthetic_writers=data.synthetic_writers,
        )
        for path in paths or [""]
    ]
    if len(corpora) == 1:
        return corpora[0]
    if config.kind == "page":
        corpora = _at_one_resolution(corpora, config.stroke_pixels)
    return without_copies(combined(corpora, paths))


def _at_one_resolution(corpora: list[Corpus], stroke_pixels: float) -> list[Corpus]:
    """A model has one working scale, so each corpus is brought to the first one's width of stroke."""
    first, *others = corpora
    wanted = corpus_scale(first, stroke_pixels)
    matched = [first]
    for corpus in others:
        factor = round(corpus_scale(corpus, stroke_pixels) / wanted, 3)
        note = f"Pages were resized by {factor} to match the first corpus"
        matched.append(corpus if factor == 1 else at_scale(corpus, factor).noting(note))
    return matched


def _labelled(corpus: Corpus, task: str) -> Corpus:
    """What a classifier can learn from or be scored on."""
    unlabelled = [sample for sample in corpus.samples if not getattr(sample, task)]
    corpus = corpus.without(unlabelled, f"Documents with no {task} label, left out", lambda sample: sample.document)
    splits = [split for split in SCORED if protocol_of(corpus, split, task)]
    scored = {sample for split in splits for sample in scored_samples(corpus, split, task)}
    if not scored:
        return corpus
    unanswerable = [sample for sample in corpus.split(*SCORED) if sample not in scored]
    why = "Writers with nothing to be matched against, not scored"
    return corpus.without(unanswerable, why, lambda sample: sample.writer)


def _refuse_unscorable(corpus: Corpus, config: Config, must_score: bool) -> None:
    """Training on data with no held-out labels is fine. Holding labels out to no purpose is a mistake."""
    task, splits = config.target() or "writer", config.evaluation.splits
    if not splits or any(protocol_of(corpus, split, task) for split in splits):
        return
    if must_score or any(getattr(sample, task) for sample in corpus.split(*splits)):
        remedy = (
            f"The writers of {' or '.join(splits)} need documents in train or enroll, or else two documents each. "
            "To fit a model without scoring it, set evaluation.splits=[]."
        )
        raise _unusable(corpus, f"{_source(config)} has nothing that can be scored.", remedy)


def _corrupted(corpus: Corpus, config: Config, data: Corruption) -> Corpus:
    if data.fha == "splice":
        scale = getattr(data, "scale", None) or corpus_scale(corpus, Config.stroke_pixels)
        corpus = spliced(corpus, data.fha_pages, data.fha_lines, data.corruption_seed, scale)
    elif data.fha == "crop":
        corpus = cropped(corpus, data.fha_lines)
    if data.forgery:
        outsiders = None
        if data.forgers:
            outsiders = _at_one_resolution([corpus, open_corpus(data.forgers, "page")], config.stroke_pixels)[1]
        corpus = forged(corpus, data.forgery, data.corruption_seed, outsiders)
    return damaged(corpus, data.damage, data.corruption_seed) if data.damage else corpus


def _source(config: Config) -> str:
    return ", ".join(config.data.paths()) or "The synthetic corpus"


def _unusable(corpus: Corpus, problem: str, remedy: str) -> ScribalError:
    return ScribalError("\n".join([problem, *(f"  {note}" for note in corpus.notes), remedy]))
