"""`enroll` with a gallery as its SOURCE: its documents are added, and described again if the methods differ."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from scribal.corpora.names import tidy_name
from scribal.errors import ScribalError
from scribal.recognition.enrolment import Enrolment, check_model, point_out_similar_gallery
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.gallery.records import Entry, Record, method_identity
from scribal.recognition.reading import Reader
from scribal.recognition.redescribing import redescribed
from scribal.recognition.sources import Answer
from scribal.recognition.workspace import Workspace


def merge(workspace: Workspace, source: Path, writer: str | None, unnamed: bool) -> Answer:
    """The source is left as it is. `writer` and `unnamed` overrule its names."""
    path = workspace.gallery_path()
    if path.exists() and path.samefile(source):
        raise ScribalError(f"{source} cannot be merged into itself. Name another gallery.")
    with Gallery.load(source) as other:
        entries = other.all_entries()
        if writer is not None or unnamed:
            entries = [replace(entry, writer=tidy_name(writer or "")) for entry in entries]
        if path.exists():
            with workspace.open_gallery() as gallery:
                check_model(workspace, gallery)
                bundle = gallery.bundle
                known = {entry.id for entry in entries if gallery.entry_known_as(*other.keys_of(entry))}
        else:
            point_out_similar_gallery(path)
            bundle = other.bundle if workspace.model is None else workspace.bundle(other.kind)
            known = set()
        enrolment = Enrolment(path, bundle)
        reader = Reader(bundle, workspace.choices, workspace.scheduler)
        return enrolment.save_all(_records(enrolment, other, entries, known, reader))


def _records(
    enrolment: Enrolment, other: Gallery, entries: list[Entry], known: set[int], reader: Reader
) -> Iterator[Record | None]:
    is_alike = method_identity(reader.bundle) == method_identity(other.bundle)
    to_describe = []
    for entry in entries:
        if entry.id in known:
            yield other.record_of(entry)
        elif is_alike and other.has_vector(entry, other.method_id):
            yield replace(other.record_of(entry), embedding=other.embeddings([entry]))
        else:
            to_describe.append(entry)
    for outcome in redescribed(other, to_describe, reader):
        if outcome.shortcoming:
            enrolment.fail(outcome.record.entry.label, outcome.shortcoming)
        yield None if outcome.shortcoming else outcome.record
