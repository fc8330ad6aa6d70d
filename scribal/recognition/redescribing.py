"""Enrolled documents described by another method, for `reindex` and for merging galleries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scribal.corpora.document import Document
from scribal.errors import ScribalError
from scribal.progress import progress
from scribal.recognition.executors import Lost, mapped
from scribal.recognition.gallery import handwriting
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.gallery.records import Entry, Record
from scribal.recognition.originals import originals_of
from scribal.recognition.reading import Reader, Reading, described
from scribal.recognition.sources import Item

GONE = "its original was not found; name the folder that holds it with `scribal reindex --originals`"


@dataclass(frozen=True)
class Redescribed:
    record: Record  # its embedding is by the new method, or None
    shortcoming: str = ""  # why it has no embedding, or only a poor one


@dataclass(frozen=True)
class _Task:
    record: Record
    original: Item | None


def redescribed(
    gallery: Gallery, entries: Sequence[Entry], reader: Reader, folders: Sequence[Path] = ()
) -> Iterator[Redescribed]:
    """From the handwriting that the gallery keeps. For format 1: from the original, or else from its small picture."""
    if reader.method.kind != gallery.kind:
        raise ScribalError(
            f"{gallery.path} holds {gallery.kind} files, which a {reader.method.kind} method cannot read."
        )
    of_format_1 = {entry.id for entry in gallery.without_handwriting()}
    originals = originals_of([entry for entry in entries if entry.id in of_format_1], gallery.path, folders)
    tasks = (_Task(gallery.record_of(entry), originals.get(entry.id)) for entry in entries)
    outcomes = mapped(
        _described, replace(reader, keeps_handwriting=True), tasks, len(entries), reader.method, reader.scheduler
    )
    for entry, outcome in zip(entries, progress(outcomes, "Describing", len(entries)), strict=True):
        yield Redescribed(gallery.record_of(entry), outcome.reason) if isinstance(outcome, Lost) else outcome


def _described(reader: Reader, task: _Task) -> Redescribed:
    record = task.record
    if record.handwriting is not None:
        embedding, reason = described(reader.method, handwriting.unpacked(record.handwriting))
        return Redescribed(replace(record, embedding=embedding), reason)
    if task.original:
        reading = _as_enrolled(reader, task.original, record.entry)
        if reading.errors or reading.embedding is None:
            return Redescribed(record, " ".join(reading.errors).removesuffix(".") or reading.reason)
        entry = replace(record.entry, digest=reading.digest, part_digests=reading.part_digests)
        return Redescribed(Record(entry, reading.embedding, reading.handwriting, [*reading.keys, *record.keys]))
    if reader.method.kind == "page" and record.preview:
        embedding, _ = described(reader.method, Document([handwriting.unpacked_preview(record.preview)]))
        return Redescribed(replace(record, embedding=embedding), GONE)
    return Redescribed(record, GONE)


def _as_enrolled(reader: Reader, original: Item, entry: Entry) -> Reading:
    """Format 1 did not note `--y-up`, but its hash of the points tells."""
    reading = reader.read(original)
    if reader.method.kind == "pen" and entry.digest not in reading.keys:
        flipped = replace(reader, choices=replace(reader.choices, y_up=not reader.choices.y_up)).read(original)
        if entry.digest in flipped.keys:
            return flipped
    return reading
