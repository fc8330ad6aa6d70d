"""`rename` and `remove`: looking after a gallery."""

import logging
from dataclasses import replace
from pathlib import Path, PurePath

from scribal.corpora.manifest import Note
from scribal.corpora.names import tidy_name
from scribal.errors import ScribalError, suggest
from scribal.recognition.gallery import records
from scribal.recognition.gallery.changes import changing, recalibrate, refit
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.gallery.records import Entry
from scribal.recognition.reading import sha256_of
from scribal.recognition.sources import Answer, Source
from scribal.reports.wording import title_of

log = logging.getLogger(__name__)


def summary_of(gallery: Gallery) -> Answer:
    writers, unnamed = gallery.connection.execute(
        "SELECT count(DISTINCT nullif(writer, '')), ifnull(sum(writer = ''), 0) FROM documents"
    ).fetchone()
    counts = {"writers": writers, "documents": gallery.count, "unnamed": unnamed}
    return {"gallery": str(gallery.path), "kind": gallery.kind} | counts


def rename_writer(path: Path, old: str, new: str) -> Answer:
    """If the new name is another writer's, the two become one."""
    if not (new := tidy_name(new)):
        raise ScribalError("The new name is empty. Give one.")
    with changing(path) as gallery:
        old = _enrolled_name(gallery, old)
        other = gallery.spelling_of(new)
        joined = other not in (None, old)
        name = other if other and joined else new
        entries = records.entries_where(gallery.connection, "writer = ?", old)
        for entry in entries:
            records.update_entry(gallery.connection, replace(entry, writer=name))
        gallery.forget()
        recalibrate(gallery)
        return summary_of(gallery) | {"renamed": len(entries), "writer": name, "joined": joined}


def remove(path: Path, writer: str | None, document: Source | None, page: int | None) -> Answer:
    """A writer, a document, or one writer's document. Nothing of them stays in the file."""
    if writer is None and document is None:
        raise ScribalError("Name a WRITER to remove, or give --document PATH.")
    if page is not None and document is None:
        raise ScribalError("--page picks a page of the --document. Give both.")
    with changing(path, erasing=True) as gallery:
        if writer is None:
            entries = gallery.all_entries()
        else:
            entries = records.entries_where(gallery.connection, "writer = ?", _enrolled_name(gallery, writer))
        if document is not None:
            entries = _entries_at(gallery, entries, str(document), page)
        gallery.connection.executemany("DELETE FROM documents WHERE id = ?", [(entry.id,) for entry in entries])
        records.drop_unused_methods(gallery.connection, gallery.method_id)
        refit(gallery, anew=True)
        return summary_of(gallery) | {"removed": len(entries)}


def _enrolled_name(gallery: Gallery, writer: str) -> str:
    if name := gallery.spelling_of(writer):
        return name
    hint = suggest(writer, gallery.writers) if gallery.writers else "It has none."
    raise ScribalError(f"{gallery.path} has no writer '{writer}'. {hint}")


def _entries_at(gallery: Gallery, entries: list[Entry], document: str, page: int | None) -> list[Entry]:
    """By the path or document id that was enrolled, or else by the content of the file that is there now."""
    file = Path(document).expanduser()
    content = sha256_of(file) if file.is_file() else None
    by_content = [entry for entry in entries if content in entry.hashes.values()]
    by_name = [
        entry
        for entry in entries
        if PurePath(entry.label["path"]) == PurePath(document) or entry.label.get("document") == document
    ]
    found = [entry for entry in by_name if entry in by_content] or by_name or by_content
    if not found:
        hint = suggest(document, [entry.label["path"] for entry in entries]) if entries else "It is empty."
        raise ScribalError(f"{gallery.path} has no document {document}. {hint}")
    if page is not None:
        found = [entry for entry in found if entry.label.get("page", 1) == page]
        if not found:
            raise ScribalError(f"{gallery.path} has no page {page} of {document}. See `scribal inspect`.")
    if len({tuple(entry.hashes.values()) for entry in found}) > 1:
        writers = ", ".join(sorted({entry.writer or "no writer" for entry in found}))
        raise ScribalError(
            f"Different files were enrolled as {document} ({writers}). Give the file itself, or its WRITER too."
        )
    return found


def point_out_undescribed(gallery: Gallery) -> None:
    if len(gallery.catalogue.ids) < gallery.count:
        titles = tuple(title_of(entry.label) for entry in gallery.without_vector())
        log.warning(Note("In the gallery but not compared, until `scribal reindex` can describe them", titles))
