"""The things that are scored: documents, files and, for pen, snippets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import Sample, documents

SNIPPET_POINTS = 100
_ITEMS_AT_ONCE = 32


@dataclass(frozen=True)
class Item:
    id: str
    files: tuple[Sample, ...]
    points: int | None = None  # how much of the file; None: all


def items_at(level: str, corpus: Corpus, split: str) -> list[Item]:
    samples = corpus.split(split)
    if level == "document":
        return [Item(name, tuple(files)) for name, files in documents(samples).items()]
    if level == "file":
        return [Item(sample.path, (sample,)) for sample in samples]
    return [Item(s.path, (s,), SNIPPET_POINTS) for s in samples if len(corpus.read(s)) >= SNIPPET_POINTS]


def measure(
    function: Callable[[list[list[np.ndarray]]], np.ndarray], items: Sequence[Item], corpus: Corpus, doing: str
) -> np.ndarray:
    """One row for each item from a model's `embed` or `scores`, reading a few items at a time."""
    rows = []
    with tqdm(desc=doing, total=len(items), unit="item", delay=2, mininterval=2) as progress:
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            some = items[start : start + _ITEMS_AT_ONCE]
            rows.append(function([[corpus.read(file)[: item.points] for file in item.files] for item in some]))
            progress.update(len(some))
    return np.concatenate(rows)
