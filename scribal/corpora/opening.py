"""From a path, or several, to a split corpus."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from scribal.corpora.corpus import Corpus, load_corpus
from scribal.corpora.document import Part, as_page
from scribal.corpora.layouts import find_manifest
from scribal.corpora.manifest import Note, Sample, id_order
from scribal.corpora.splits import split_for
from scribal.corpora.synthetic import synthetic_corpus
from scribal.errors import ScribalError
from scribal.formats import Kind
from scribal.pages.ink import with_dark_ink
from scribal.pages.scale import choose_scale, rescaled

_PAGES_FOR_SCALE = 32


def open_corpus(
    path: Path | str | None,
    kind: Kind,
    task: str | None = "writer",
    *,
    layout: str | None = None,
    protocol: str | None = None,
    split_seed: int | None = None,
    synthetic_writers: int = 12,
) -> Corpus:
    """A corpus folder or manifest, split for a task or for pretraining (None). With no path, synthetic writers."""
    source = Path(path).expanduser() if path else synthetic_corpus(kind, synthetic_writers)
    return load_corpus(split_for(find_manifest(source, kind, layout, protocol), task, split_seed), kind)


def corpus_scale(corpus: Corpus, stroke_pixels: float) -> float:
    """The factor that brings the strokes of a few training pages to about this width."""
    samples = sorted(corpus.split("train") or corpus.samples, key=lambda sample: id_order(sample.path))
    measured = samples[:: max(1, len(samples) // _PAGES_FOR_SCALE)]
    return choose_scale((with_dark_ink(as_page(corpus.read(sample))) for sample in measured), stroke_pixels)


def at_scale(corpus: Corpus, scale: float) -> Corpus:
    """A corpus of pages that reads them resized."""
    originals = {sample.id: sample for sample in corpus.samples}
    samples = [replace(sample, scale=sample.scale * scale) for sample in corpus.samples]
    return replace(
        corpus, samples=samples, read=lambda sample: rescaled(as_page(corpus.read(originals[sample.id])), scale)
    )


def combined(corpora: Sequence[Corpus], paths: Sequence[str]) -> Corpus:
    """Several corpora as one. Each name and id gains its corpus's as a prefix, so writers who share one stay apart."""
    origins: dict[str, tuple[Corpus, Sample]] = {}
    samples, notes = [], []
    for prefix, corpus in zip(_prefixes(paths), corpora, strict=True):
        notes += [Note(f"{prefix}: {note.text}", note.names) for note in corpus.notes]
        for sample in corpus.samples:
            writer = f"{prefix}/{sample.writer}" if sample.writer else ""
            renamed = replace(sample, path=f"{prefix}/{sample.path}", document=f"{prefix}/{sample.document}")
            samples.append(replace(renamed, writer=writer))
            origins[renamed.id] = corpus, sample

    def read(sample: Sample) -> Part:
        corpus, original = origins[sample.id]
        return corpus.read(original)

    return Corpus(Path(), samples, tuple(notes), read=read, unreadable=sum(corpus.unreadable for corpus in corpora))


def _prefixes(paths: Sequence[str]) -> list[str]:
    """What is left of each path once the folders that all share are taken off."""
    whole = [Path(path).expanduser().resolve() for path in paths]
    if len(set(whole)) < len(whole):
        raise ScribalError(f"data.path names a corpus twice: {', '.join(paths)}. Give each once.")
    shared = os.path.commonpath([path.parent for path in whole])
    return [path.relative_to(shared).as_posix() for path in whole]
