"""The things that are scored, and their embeddings: documents, files and, for pen, snippets."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scribal.corpora.corpus import Corpus
from scribal.corpora.document import Document, Part, Region
from scribal.corpora.manifest import Sample
from scribal.encoding.embeddings import Embeddings
from scribal.formats.ink import Ink
from scribal.methods.base import Method

SNIPPET_POINTS = 100  # about a word, as in POSM's section 6.3
Files = Sequence[Sample]  # of one document
Change = Callable[[Sequence[Part]], Sequence[Part]]  # of a document's parts


@dataclass(frozen=True)
class Item:
    id: str
    files: tuple[Sample, ...]
    points: int | None = None  # how much of the file; None: all

    @property
    def writer(self) -> str:
        return self.files[0].writer

    @property
    def document(self) -> str:
        return self.files[0].document

    def parts(self, corpus: Corpus) -> list[Part]:
        parts = [corpus.read(file) for file in self.files]
        return [first_points(part, self.points) if self.points and isinstance(part, Ink) else part for part in parts]


@dataclass(frozen=True)
class Described:
    """Some items, each with its row of the embeddings."""

    items: list[Item]
    embeddings: Embeddings

    @classmethod
    def joined(cls, several: Sequence[Described]) -> Described:
        items = [item for own in several for item in own.items]
        return cls(items, Embeddings.joined([own.embeddings for own in several]))

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, rows: np.ndarray) -> Described:
        return Described([self.items[row] for row in np.arange(len(self))[rows]], self.embeddings[rows])

    @property
    def writers(self) -> np.ndarray:
        return np.array([item.writer for item in self.items])

    @property
    def documents(self) -> np.ndarray:
        """The id of the document that each item is, or is cut from."""
        return np.array([item.document for item in self.items])


def document_items(documents: Sequence[Files]) -> list[Item]:
    return [Item(files[0].document, tuple(files)) for files in documents]


def first_points(ink: Ink, count: int) -> Ink:
    return Ink(ink.xy[:count], None if ink.seconds is None else ink.seconds[:count], ink.starts_stroke[:count])


def describe_documents(
    method: Method, corpus: Corpus, documents: Sequence[Files], doing: str, change: Change | None = None
) -> Embeddings:
    """A row for each document, after the `change` if there is one."""

    def describe_batch(batch: Sequence[Files]) -> Embeddings:
        loaded = [corpus.document(files) for files in batch]
        return method.describe([replace(own, parts=change(own.parts)) for own in loaded] if change else loaded)

    return Embeddings.joined(list(method.in_batches(documents, describe_batch, doing)))


def describe_levels(method: Method, corpus: Corpus, documents: Sequence[Files], doing: str) -> dict[str, Described]:
    """The documents, their files and their snippets, by level. Each file is read once."""
    levels = defaultdict(list)
    for batch in method.in_batches(documents, lambda some: _levels_of(method, corpus, some), doing):
        for level, described in batch.items():
            levels[level].append(described)
    return {level: Described.joined(batches) for level, batches in levels.items()}


def _levels_of(method: Method, corpus: Corpus, documents: Sequence[Files]) -> dict[str, Described]:
    loaded = [corpus.document(files) for files in documents]
    features = method.features_of(loaded)
    whole = method.pool(features)
    levels = {"document": Described(document_items(documents), whole)}

    places = [(row, part) for row, files in enumerate(documents) for part in range(len(files))]
    files = [documents[row][part] for row, part in places]
    alone = [replace(loaded[row], parts=[loaded[row].parts[part]]) for row, part in places]
    if len(files) == len(documents):
        by_file = whole
    elif method.separable:
        by_file = method.pool([features[row].within(Region(part)) for row, part in places])
    else:  # a file must not borrow its document's size of writing, or its next file's points
        by_file = method.describe(alone)
    levels["file"] = Described([Item(file.id, (file,)) for file in files], by_file)

    items, snippets = [], []
    for file, document in zip(files, alone, strict=True):
        (part,) = document.parts
        if isinstance(part, Ink) and len(part.xy) >= SNIPPET_POINTS:
            items.append(Item(file.id, (file,), SNIPPET_POINTS))
            snippets.append(Document([first_points(part, SNIPPET_POINTS)]))
    if snippets:
        levels["snippet"] = Described(items, method.describe(snippets))
    return levels
