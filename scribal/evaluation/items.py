"""The things that are scored: documents, files and, for pen, snippets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import Sample, documents
from scribal.formats import Documents

LEVELS = {"pen": ("document", "file", "snippet"), "page": ("document", "file")}
SNIPPET_POINTS = 100
_ITEMS_AT_ONCE = 32


@dataclass(frozen=True)
class Item:
    id: str
    files: tuple[Sample, ...]
    points: int | None = None  # how much of the file; None: all

    @property
    def writer(self) -> str:
        return self.files[0].writer

    def read(self, corpus: Corpus) -> list[np.ndarray]:
        return [corpus.read(file)[: self.points] for file in self.files]


def documents_of(samples: Sequence[Sample]) -> list[Item]:
    return [Item(name, tuple(files)) for name, files in documents(samples).items()]


def items_at(level: str, whole: Sequence[Item], corpus: Corpus) -> list[Item]:
    """The items of one level in some documents."""
    if level == "document":
        return list(whole)
    files = [file for document in whole for file in document.files]
    if level == "file":
        return [Item(file.path, (file,)) for file in files]
    return [Item(file.path, (file,), SNIPPET_POINTS) for file in files if len(corpus.read(file)) >= SNIPPET_POINTS]


def in_batches(items: Sequence[Item], doing: str) -> Iterator[Sequence[Item]]:
    with tqdm(desc=doing, total=len(items), unit="item", delay=2, mininterval=2) as progress:
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            yield (some := items[start : start + _ITEMS_AT_ONCE])
            progress.update(len(some))


def measure(
    function: Callable[[Documents], np.ndarray], items: Sequence[Item], corpus: Corpus, doing: str
) -> np.ndarray:
    """One row for each item from a model's `embed` or `scores`, reading a few items at a time."""
    return np.concatenate([function([item.read(corpus) for item in some]) for some in in_batches(items, doing)])
