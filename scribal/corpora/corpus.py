"""A corpus: a split manifest whose files have been read into the cache and checked."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scribal.corpora.cache import cached
from scribal.corpora.checks import without_copies
from scribal.corpora.manifest import Manifest, Sample, id_order
from scribal.files import digest
from scribal.formats import read_ink
from scribal.formats.ink import X, Y
from scribal.threads import MOST_THREADS

Decoder = Callable[[Path, Sample], tuple[np.ndarray, str]]


@dataclass(frozen=True)
class Corpus(Manifest):
    read: Callable[[Sample], np.ndarray] = None  # type: ignore[assignment]
    unreadable: int = 0

    def fingerprint(self) -> str:
        """Stands for the data, its labels and its split, wherever the files lie."""
        return digest([(s.content, s.writer, s.document, s.split, s.gender, s.handedness) for s in self.samples])


def decode_pen(path: Path, _sample: Sample) -> tuple[np.ndarray, str]:
    """A copy that was moved on the tablet or given a new clock has the same content digest."""
    points = read_ink(path).points()
    return points, digest((points[:, [X, Y]] - points[0, [X, Y]]).tobytes())


def load_corpus(manifest: Manifest, decode: Decoder, variant: str, threads: int = 1) -> Corpus:
    """Decode each file once, and again when any changes. `variant` names the decoder and its settings."""
    root = manifest.root.resolve()
    samples = sorted(manifest.samples, key=lambda sample: id_order(sample.path))
    cache = cached(
        name=digest(str(root), variant, [sample.path for sample in samples]),
        stamp=digest([(_file_stamp(root, sample.path), sample.box, sample.printed) for sample in samples]),
        items=samples,
        make=lambda sample: decode(root / sample.path, sample),
        doing="Reading",
        threads=threads,
    )
    rows = {sample.path: row for row, sample in enumerate(samples)}
    failures = [f"{s.path}: {failure}" for s, failure in zip(samples, cache.failures, strict=True) if failure]
    corpus = Corpus(
        root,
        [replace(sample, content=content) for sample, content in zip(samples, cache.contents, strict=True) if content],
        manifest.notes,
        read=lambda sample: cache[rows[sample.path]],
        unreadable=len(failures),
    )
    return without_copies(corpus.noting("Unreadable files, skipped", failures) if failures else corpus)


def derived_arrays(
    corpus: Corpus, samples: list[Sample], derive: Callable[[np.ndarray], np.ndarray], variant: str
) -> Callable[[Sample], np.ndarray]:
    """`derive` of each sample's array, computed once. `variant` names everything else that it depends on."""
    name = digest(variant, [sample.content for sample in samples])
    cache = cached(
        name, name, samples, lambda sample: (derive(corpus.read(sample)), sample.content), "Preparing", MOST_THREADS
    )
    rows = {sample: row for row, sample in enumerate(samples)}
    return lambda sample: cache[rows[sample]]


def _file_stamp(root: Path, path: str) -> tuple[int, ...]:
    try:
        status = os.stat(os.path.join(root, path))  # noqa: PTH116, PTH118  pathlib takes five times as long
    except (OSError, ValueError):
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
