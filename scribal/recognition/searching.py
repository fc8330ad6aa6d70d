"""`search`: the enrolled documents that are nearest in hand to a page or a line."""

from collections.abc import Sequence
from pathlib import Path

from scribal.errors import ScribalError
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.gallery.records import Entry
from scribal.recognition.ranking import nearest_documents
from scribal.recognition.reading import Reading, embeddings_of
from scribal.recognition.sources import Answer, Source
from scribal.recognition.upkeep import point_out_undescribed
from scribal.recognition.workspace import Workspace

_MOST_COPIES = 3  # of one query in a gallery: the document, and the pages or the document that it is part of


def search(
    workspace: Workspace, sources: Sequence[Source], split: str | None, top: int, report: Path | None
) -> list[Answer]:
    if top < 1:
        raise ScribalError(f"--top is the number of matches to list, so at least 1, not {top}.")
    with workspace.open_gallery() as gallery:
        if not gallery.count:
            raise ScribalError(f"{gallery.path} is empty. Enroll some documents, with --unnamed if need be.")
        items = workspace.items(*sources, split=split)
        reader = workspace.reader(items, gallery)
        readings = reader.read_all(items)
        point_out_undescribed(gallery)
        matches = _matches(gallery, readings, top)
        answers = [_answer(reading, found) for reading, found in zip(readings, matches, strict=True)]
        if report:
            from scribal.recognition.showing import write_search_report

            write_search_report(report, gallery, reader, readings, matches)
    return answers


def _matches(gallery: Gallery, readings: Sequence[Reading], top: int) -> list[list[tuple[Entry, float]]]:
    matches: list[list[tuple[Entry, float]]] = [[] for _ in readings]
    rows = [row for row, reading in enumerate(readings) if reading.embedding is not None]
    if not rows:
        return matches
    spare = _MOST_COPIES + max(len(reading.part_digests) for reading in readings)
    for row, nearest in zip(rows, nearest_documents(gallery, embeddings_of(readings), top + spare), strict=True):
        copy = gallery.enrolled_copy(readings[row])
        others = [(entry, score) for entry, score in nearest if entry != copy and not _overlap(readings[row], entry)]
        matches[row] = others[:top]
    return matches


def _overlap(reading: Reading, entry: Entry) -> bool:
    """Whether the two share their writing: a page of the other, or a box on it."""
    label = reading.item.label()
    if label.get("hand_number", 0) != entry.label.get("hand_number", 0):
        return False
    if set(reading.part_digests).intersection(entry.part_digests):
        return True
    is_same_page = set(reading.hashes.values()) == set(entry.hashes.values())
    is_same_page &= label.get("page", 1) == entry.label.get("page", 1)
    return is_same_page and ("box" in label) != ("box" in entry.label)


def _answer(reading: Reading, matches: Sequence[tuple[Entry, float]]) -> Answer:
    listed = [entry.label | {"writer": entry.writer or None, "score": round(score, 4)} for entry, score in matches]
    return reading.label() | {"matches": listed} | ({"reason": reading.reason} if reading.reason else {})
