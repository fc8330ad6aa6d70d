"""A word, a line and three lines cut from a page as a user would cut them, and described like any other document."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from scribal.corpora.document import Document, as_page
from scribal.corpora.loader import as_document, load_part
from scribal.corpora.manifest import Sample
from scribal.encoding.embeddings import Embeddings
from scribal.files import digest
from scribal.methods.base import Method
from scribal.methods.handwriting import chosen_hand
from scribal.pages.segmentation.lines import Line

Cutter = Callable[[Document], Mapping[str, Document]]
_WORD_AMOUNT = 2.0  # short words: about five letters
_MARGIN = 6  # pixels
_BLANK = np.full((64, 64), 255, np.uint8)


def excerpts_of(document: Document) -> dict[str, Document]:
    """The `page` itself, and `three_lines`, a `line` and a `word` from the middle of its main hand."""
    lines = lines_in(document)
    if not lines:
        return dict.fromkeys(("page", "three_lines", "line", "word"), Document([_BLANK]))
    first = max(0, (len(lines) - 3) // 2)
    three = lines[first : first + 3]
    longest = max(three, key=lambda line: line.amount)
    line = cut_out(document, [longest])
    strip = as_page(line.parts[0])
    width = max(1, round(strip.shape[1] * min(1, _WORD_AMOUNT / longest.amount)))
    left = (strip.shape[1] - width) // 2
    word = Document([strip[:, left : left + width]])
    return {"page": document, "three_lines": cut_out(document, three), "line": line, "word": word}


def lines_in(document: Document) -> list[Line]:
    hand = chosen_hand(document)
    return hand.typical_lines if hand else []


def cut_out(document: Document, lines: Sequence[Line]) -> Document:
    """The box around these lines, on each page that has some."""
    pieces = []
    for part in sorted({line.part for line in lines}):
        boxes = np.array([line.box for line in lines if line.part == part])
        left, top = (boxes[:, :2].min(0) - _MARGIN).clip(0)
        right, bottom = (boxes[:, :2] + boxes[:, 2:]).max(0) + _MARGIN
        pieces.append(as_page(document.parts[part])[top:bottom, left:right])
    return Document(pieces or [_BLANK])


def describe_excerpts(
    method: Method, root: Path, documents: Sequence[Sequence[Sample]], cut: Cutter, cache: Path | None = None
) -> dict[str, Embeddings]:
    """For each kind of excerpt, a row for each document. A `cache` folder holds until the features change."""

    def describe(files: Sequence[Sample]) -> dict[str, np.ndarray]:
        document = as_document(files, [load_part(root, file, method.kind) for file in files])
        rows = {}
        for name, excerpt in cut(document).items():
            own = method.pool(method.features_of([excerpt]))
            rows[name] = np.concatenate([own.sizes, own.noises, own.amounts, own.vectors[0]])
        return rows

    def remembered(batch: Sequence[Sequence[Sample]]) -> list[dict[str, np.ndarray]]:
        if cache is None:
            return [describe(files) for files in batch]
        found = []
        for files in batch:
            path = cache / f"{digest(method.name, cut.__name__, root.name, [file.id for file in files])}.npz"
            if not path.exists():
                cache.mkdir(parents=True, exist_ok=True)
                np.savez(path, allow_pickle=False, **describe(files))
            with np.load(path) as stored:
                found.append(dict(stored))
        return found

    described = [rows for batch in method.in_batches(documents, remembered) for rows in batch]
    tables = {name: np.stack([rows[name] for rows in described]) for name in described[0]}
    return {name: Embeddings(table[:, 3:], *table[:, :3].T) for name, table in tables.items()}
