"""Gathers the pictures for the review page and for the report of `search`."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from scribal.corpora.document import Document
from scribal.encoding.vectors import blocks
from scribal.methods.base import Method
from scribal.progress import progress
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.gallery.handwriting import unpacked_preview
from scribal.recognition.gallery.records import Entry
from scribal.recognition.manifests import manifest_rows, relative
from scribal.recognition.reading import Extra, Reader, Reading, embeddings_of
from scribal.recognition.sources import Answer, Source
from scribal.reports.closeups import Spot, Views, views_of
from scribal.reports.review import Card, write_review_page
from scribal.reports.search import Match, Query, write_search_page
from scribal.reports.wording import title_of

MOST_PICTURED = 300  # documents in the report of a search
_NEAREST = 30
_FULL_LINE = 0.6  # of the longest line's writing


def picturing(documents: int) -> Extra:
    """For `Reader.read_all`: it leaves each reading's `Views` in its `extra`."""
    return partial(_views, documents)


def _views(documents: int, method: Method, document: Document) -> Views:
    part, spot = (0, None) if document.kind == "pen" else _spot(method, document)
    return views_of(document.parts[part], spot, documents)


def _spot(method: Method, document: Document) -> tuple[int, Spot | None]:
    """The part on which the chosen hand wrote most, and the middle of a typical long line there."""
    from scribal.methods.handwriting import chosen_hand, find_handwriting  # pen files do without OpenCV

    hand = chosen_hand(document) if method.uses_finder(document) else None
    if hand is None:
        return 0, None
    lines = hand.typical_lines
    part = int(np.bincount([line.part for line in lines], [line.amount for line in lines]).argmax())
    lines = [line for line in lines if line.part == part]
    longest = max(line.amount for line in lines)
    full = [line for line in lines if line.amount >= _FULL_LINE * longest]
    x, y, width, height = full[len(full) // 2].box
    return part, Spot(x + width / 2, y + height / 2, hand.size, find_handwriting(document).rotations[part])


def write_review(
    path: Path, source: Source, method: Method, readings: Sequence[Reading], answers: Sequence[Answer]
) -> None:
    """`readings` were made with `picturing`."""
    pictured = [(reading, answer) for reading, answer in zip(readings, answers, strict=True) if reading.extra]
    folders = {
        (reading.item.root / file.path).parent.resolve() for reading, _ in pictured for file in reading.item.files
    }
    folder = Path(os.path.commonpath(folders)) if folders else path.parent
    nearest = _nearest(method, [reading for reading, _ in pictured])
    cards = [
        Card(
            title_of(answer),
            answer["cluster"],
            answer.get("confidence", 0),
            nearest.get(number, []),
            remark=reading.reason and f"Not sorted: {reading.reason}",
            rows=manifest_rows(reading.item, folder),
            views=reading.extra,
        )
        for number, (reading, answer) in enumerate(pictured)
    ]
    failures = [answer["error"] for answer in answers if "error" in answer]
    write_review_page(path, Path(source).expanduser().resolve().name, relative(folder, path.parent), cards, failures)


def _nearest(method: Method, readings: Sequence[Reading]) -> dict[int, list[int]]:
    """By their numbers, the readings that are most like each, so that the page can offer the likeliest hands."""
    numbers = np.flatnonzero([reading.embedding is not None for reading in readings])
    if len(numbers) < 2:
        return {}
    pile = embeddings_of(readings)
    backend = method.backend().learn(pile, [""] * len(pile))
    nearest = [np.argsort(-backend.pair_scores(pile[rows], pile))[:, :_NEAREST].copy() for rows in blocks(len(pile))]
    return dict(zip(numbers.tolist(), numbers[np.concatenate(nearest)].tolist(), strict=True))


def write_search_report(
    path: Path,
    gallery: Gallery,
    reader: Reader,
    readings: Sequence[Reading],
    matches: Sequence[Sequence[tuple[Entry, float]]],
) -> None:
    count = min(MOST_PICTURED, len(readings) + sum(map(len, matches)))
    views: dict[int, Views] = {}
    queries, room = [], MOST_PICTURED
    for reading, found in zip(readings, progress(matches, "Drawing", len(matches)), strict=True):
        own = None
        if room > 0 and reading.digest:
            own = _views(count, reader.method, reader.load(reading.item))
            for entry, _ in found[:room]:
                if entry.id not in views:
                    views[entry.id] = _enrolled_views(gallery, entry, count)
            room -= 1 + len(found)
        shown = [Match(title_of(e.label), e.writer, score, own and views.get(e.id)) for e, score in found]
        remark = reading.as_failure()["error"]
        queries.append(Query(title_of(reading.label()), remark, own, shown))
    write_search_page(path, str(gallery.path), gallery.count, queries)


def _enrolled_views(gallery: Gallery, entry: Entry, documents: int) -> Views:
    if document := gallery.document(entry):
        return _views(documents, gallery.method, document)
    return views_of(unpacked_preview(gallery.picture(entry)), None, documents)
