"""`reindex`: describing a gallery again. It answers by its old method until the new one has seen every document."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from scribal.errors import ScribalError
from scribal.methods import registry
from scribal.recognition.bundle import Bundle
from scribal.recognition.gallery import records
from scribal.recognition.gallery.changes import changing, refit, saved_in_batches
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.gallery.database import sealed
from scribal.recognition.gallery.records import Entry
from scribal.recognition.reading import Reader
from scribal.recognition.redescribing import Redescribed, redescribed
from scribal.recognition.sources import Answer, Source
from scribal.recognition.upkeep import summary_of
from scribal.recognition.workspace import Workspace
from scribal.reports.wording import title_of

_EARLIER_DEFAULTS = ("rootsift", "pen_direction")


def reindex(workspace: Workspace, originals: Sequence[Source]) -> Answer:
    path = workspace.gallery_path()
    folders = [Path(folder).expanduser() for folder in originals]
    if strays := [folder for folder in folders if not folder.is_dir()]:
        raise ScribalError(f"{strays[0]} is not a folder. Give --originals the folder that holds the files.")
    with workspace.open_gallery() as gallery:
        bundle = _wanted_bundle(workspace, gallery)
    reader = Reader(bundle, workspace.choices, workspace.scheduler)
    tried: dict[int, str] = {}  # the shortcoming of each document, if any
    while True:  # again for documents that another process enrolls meanwhile
        with workspace.open_gallery() as gallery:
            entries = [entry for entry in _pending(gallery, bundle) if entry.id not in tried]
            save = partial(_save, path, bundle, tried)
            batch = saved_in_batches(redescribed(gallery, entries, reader, folders), save)
        with changing(path) as gallery:
            method = _put_all(gallery, bundle, tried, batch)
            if all(entry.id in tried for entry in _pending(gallery, bundle)):
                return _finish(gallery, method, tried)


def _wanted_bundle(workspace: Workspace, gallery: Gallery) -> Bundle:
    """Without a model: today's default, today's version of a method that was chosen by name, or the gallery's model."""
    name = gallery.method.spec.name
    if workspace.model is not None or name in _EARLIER_DEFAULTS:
        return workspace.bundle(gallery.kind)
    if registry.entry_for(name).trains or gallery.method.needs_fitting:
        return gallery.bundle
    return replace(workspace, model=name).bundle(gallery.kind)


def _pending(gallery: Gallery, bundle: Bundle) -> list[Entry]:
    method = records.id_of_method(gallery.connection, bundle)
    if method is None:
        return gallery.all_entries()
    return list({entry.id: entry for entry in gallery.without_vector(method) + gallery.without_handwriting()}.values())


def _save(path: Path, bundle: Bundle, tried: dict[int, str], batch: Sequence[Redescribed]) -> None:
    with changing(path) as gallery:
        _put_all(gallery, bundle, tried, batch)


def _put_all(gallery: Gallery, bundle: Bundle, tried: dict[int, str], batch: Sequence[Redescribed]) -> int:
    """Gives the method's id."""
    connection = gallery.connection
    method = records.insert_method(connection, bundle)
    for outcome in batch:
        record, number = outcome.record, outcome.record.entry.id
        tried[number] = outcome.shortcoming
        current = records.entries_where(connection, "id = ?", number)  # it may have been renamed or removed
        if not current or record.embedding is None:
            continue
        if record.handwriting is None and gallery.has_vector(current[0], method):
            continue  # one from the original is better than one from its small picture
        records.put_vector(connection, number, method, record.embedding)
        if record.handwriting is not None and gallery.stored("previews", current[0]) is not None:
            connection.execute("INSERT INTO handwriting VALUES (?, ?)", (number, sealed(record.handwriting)))
            connection.execute("DELETE FROM previews WHERE document = ?", (number,))
            records.insert_keys(connection, number, record.keys)
            records.update_entry(connection, replace(record.entry, writer=current[0].writer, sheet=current[0].sheet))
    return method


def _finish(gallery: Gallery, method: int, tried: dict[int, str]) -> Answer:
    """The gallery takes the new method, unless that would leave a writer with nothing to be compared with."""
    connection = gallery.connection
    undescribed = {entry.id for entry in gallery.without_vector(method)}
    entries = gallery.all_entries()
    covered = {entry.writer for entry in entries if entry.id not in undescribed}
    blocking = [writer for writer in gallery.writers if writer not in covered]
    switches = not blocking and (bool(covered) or not entries)
    if switches:
        records.put_number_fact(connection, "method", method)
        described = "SELECT document FROM vectors WHERE method = ?"
        connection.execute(f"DELETE FROM vectors WHERE method != ? AND document IN ({described})", (method, method))
        records.drop_unused_methods(connection, method)
    if tried or method != gallery.method_id:
        refit(gallery, anew=True)

    failed = []
    for entry in entries:
        if shortcoming := tried.get(entry.id):
            fate = "It is kept, but not compared." if switches and entry.id in undescribed else "It is kept."
            failed.append(entry.label | {"error": f"{title_of(entry.label)}: {shortcoming}. {fate}"})
    spec = gallery.method.spec
    return summary_of(gallery) | {
        "method": {"name": spec.name, "version": spec.version},
        "described": sum(not shortcoming for shortcoming in tried.values()),
        "switched": switches,
        "writers_left_without_documents": blocking,
        "failed": failed,
    }
