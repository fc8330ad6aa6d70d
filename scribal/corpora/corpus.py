"""A corpus: a split manifest whose files have been read, hashed and checked."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from scribal.corpora.cache import cached
from scribal.corpora.checks import without_copies
from scribal.corpora.document import Document, Part, as_ink, as_page, part_digest
from scribal.corpora.loader import as_document, load_part
from scribal.corpora.manifest import Manifest, Sample, documents, id_order
from scribal.errors import UnreadableFile
from scribal.files import digest
from scribal.formats import Kind
from scribal.formats.ink import Ink
from scribal.threads import MOST_THREADS

_LONGEST_CHECKED_SIDE = 1600  # pixels; a page is reduced to this to see whether it is blank


@dataclass(frozen=True)
class Corpus(Manifest):
    read: Callable[[Sample], Part] = field(kw_only=True)  # the part as `load_part` gives it
    unreadable: int = 0

    def document(self, files: Sequence[Sample]) -> Document:
        return as_document(files, [self.read(file) for file in files])

    def documents(self, *splits: str) -> list[list[Sample]]:
        """The files of each document in these splits."""
        return list(documents(self.split(*splits)).values())

    def fingerprint(self) -> str:
        """Stands for the data, its labels and its split, wherever the files lie."""
        return digest([(s.content, s.writer, s.document, s.split, s.gender, s.handedness) for s in self.samples])


def load_corpus(manifest: Manifest, kind: Kind) -> Corpus:
    """Each file is hashed once, and again when it changes. Pen points are cached too; pages are read when wanted."""
    root = manifest.root.resolve()
    samples = sorted(manifest.samples, key=lambda sample: id_order(sample.id))

    def decode(sample: Sample) -> tuple[np.ndarray, str]:
        part = load_part(root, sample, kind)
        if kind == "pen":
            return _as_table(as_ink(part)), part_digest(part)
        _refuse_blank(as_page(part), root / sample.path)
        return np.empty((0, 0)), part_digest(part)

    places = [(s.path, s.page, s.box, s.printed) for s in samples]
    cache = cached(
        family=digest(str(root), kind),
        stamps=[digest(place, _file_stamp(root, place[0])) for place in places],
        items=samples,
        make=decode,
        doing="Reading",
        threads=1 if kind == "pen" else MOST_THREADS,
    )
    rows = {sample.id: row for row, sample in enumerate(samples)}

    def read(sample: Sample) -> Part:
        return _from_table(cache[rows[sample.id]]) if kind == "pen" else load_part(root, sample, kind)

    failures = [f"{s.id}: {failure}" for s, failure in zip(samples, cache.failures, strict=True) if failure]
    readable = [replace(s, content=content) for s, content in zip(samples, cache.contents, strict=True) if content]
    corpus = Corpus(root, readable, manifest.notes, read=read, unreadable=len(failures))
    return without_copies(corpus.noting("Unreadable files, skipped", failures) if failures else corpus)


def derived_arrays(
    corpus: Corpus, samples: list[Sample], derive: Callable[[Part], np.ndarray], variant: str
) -> Callable[[Sample], np.ndarray]:
    """`derive` of each sample's part, computed once. `variant` names everything else that it depends on."""
    cache = cached(
        family=variant,
        stamps=[f"{sample.content} {sample.scale}" for sample in samples],
        items=samples,
        make=lambda sample: (derive(corpus.read(sample)), sample.content),
        doing="Preparing",
        threads=MOST_THREADS,
    )
    rows = {sample: row for row, sample in enumerate(samples)}
    return lambda sample: cache[rows[sample]]


def _as_table(ink: Ink) -> np.ndarray:
    seconds = np.full(len(ink.xy), np.nan) if ink.seconds is None else ink.seconds
    return np.column_stack([ink.xy, seconds, ink.starts_stroke]).astype(np.float64, copy=False)


def _from_table(table: np.ndarray) -> Ink:
    xy, seconds, starts_stroke = table[:, :2], table[:, 2], table[:, 3] > 0
    return Ink(xy, None if np.isnan(seconds[0]) else seconds, starts_stroke)


def _refuse_blank(page: np.ndarray, path: Path) -> None:
    from scribal.pages.ink import stroke_width, with_dark_ink  # pen files do without OpenCV, which is slow to import
    from scribal.pages.scale import rescaled

    if stroke_width(with_dark_ink(rescaled(page, min(1, _LONGEST_CHECKED_SIDE / max(page.shape))))) is None:
        raise UnreadableFile(path, "no handwriting was found on it")


def _file_stamp(root: Path, path: str) -> tuple[int, ...]:
    try:
        status = os.stat(os.path.join(root, path))  # noqa: PTH116, PTH118  pathlib takes five times as long
    except OSError, ValueError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
