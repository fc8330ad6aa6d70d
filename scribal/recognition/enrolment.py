"""`enroll`: adding documents to a gallery. They are saved in batches, so a stopped enrolment goes on where it was."""

import difflib
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from scribal.errors import ScribalError, UnreadableFile
from scribal.files import digest
from scribal.methods.base import FINDER
from scribal.progress import progress
from scribal.recognition.bundle import Bundle
from scribal.recognition.doubts import doubts_about
from scribal.recognition.gallery import records
from scribal.recognition.gallery.changes import changing, is_unfinished, refit, saved_in_batches
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.gallery.database import is_gallery
from scribal.recognition.gallery.records import Entry, Record
from scribal.recognition.labels import labelled_items
from scribal.recognition.reading import Reader, Reading, sha256_of
from scribal.recognition.sources import Answer, Choices, Item, Source, picks_of
from scribal.recognition.upkeep import summary_of
from scribal.recognition.workspace import Workspace
from scribal.reports.wording import title_of

_OVERRULE = "--whole-page takes all ink"

log = logging.getLogger(__name__)


@dataclass
class Enrolment:
    """One run of `enroll`: it puts records into the gallery, and counts what became of them."""

    path: Path
    bundle: Bundle
    created: bool = field(init=False)
    added: dict[int, Entry] = field(default_factory=dict)
    named: dict[int, Entry] = field(default_factory=dict)  # they were there, without a writer
    repeated: int = 0
    failed: list[Answer] = field(default_factory=list)
    blank: dict[str, Answer] = field(default_factory=dict)  # the labels of pages with no handwriting, by `_blank_key`
    _unsaved_blanks: list[str] = field(default_factory=list)
    _disputed: set[str] = field(default_factory=set)  # the keys of documents that this run met under two writers

    def __post_init__(self) -> None:
        self.created = not self.path.exists()

    def save_all(self, arriving: Iterable[Record | None]) -> Answer:
        """Saves the records as they arrive, and gives the summary. None stands for work that gave no record."""
        batch = saved_in_batches(arriving, self._save)
        if not (batch or self.added or self.named or self.repeated):
            raise self._nothing_enrolled()
        if not (batch or self.added or self.named or self._unsaved_blanks):
            with Gallery.load(self.path) as gallery:
                if not is_unfinished(gallery):  # then the file is left untouched
                    return self._summary(gallery)
        with changing(self.path, self.bundle) as gallery:
            self._put_all(gallery, batch)
            if not (self.added or self.named or self.repeated):
                raise self._nothing_enrolled()
            refit(gallery, anew=bool(self._disputed))
            return self._summary(gallery)

    def _save(self, batch: Sequence[Record]) -> None:
        with changing(self.path, self.bundle) as gallery:
            self._put_all(gallery, batch)
            refit(gallery, more_follows=True)

    def _put_all(self, gallery: Gallery, batch: Sequence[Record]) -> None:
        if records.method_identity(gallery.bundle) != records.method_identity(self.bundle):
            raise ScribalError(f"{self.path} has meanwhile got another model or kind of file. Enroll again.")
        for record in batch:
            self._put(gallery, record)
        while self._unsaved_blanks:
            records.put_fact(gallery.connection, self._unsaved_blanks.pop(), b"")

    def _put(self, gallery: Gallery, record: Record) -> None:
        entry = replace(record.entry, writer=gallery.spelling_of(record.entry.writer) or record.entry.writer)
        twin = gallery.entry_known_as(*record.keys)
        if self._disputed.intersection(record.keys):
            self.fail(entry.label, "it is also given under another writer; keep one of them")
        elif twin is None and record.handwriting is None and record.preview is None:
            self.fail(entry.label, "it was removed from the gallery meanwhile; enroll it again")
        elif twin is None:
            number = records.insert_record(gallery.connection, replace(record, entry=entry), gallery.method_id)
            self.added[number] = replace(entry, id=number)
        elif entry.writer in ("", twin.writer):
            records.insert_keys(gallery.connection, twin.id, record.keys)
            self.repeated += 1
        elif not twin.writer:
            self.named[twin.id] = replace(twin, writer=entry.writer, sheet=entry.sheet)
            records.update_entry(gallery.connection, self.named[twin.id])
        elif twin.id in self.added:
            gallery.connection.execute("DELETE FROM documents WHERE id = ?", (self.added.pop(twin.id).id,))
            self._disputed.add(record.keys[0])
            for one, other in ((twin, entry), (entry, twin)):
                self.fail(one.label, f"it is the same as {title_of(other.label)}, given as {other.writer}'s")
        else:
            self.fail(entry.label, f"it is the same as {title_of(twin.label)}, enrolled as {twin.writer}")

    def fail(self, label: Answer, reason: str) -> None:
        self.failed.append(label | {"error": f"{title_of(label)}: {reason}."})

    def pass_over(self, key: str, label: Answer) -> None:
        """A page with no handwriting. The gallery remembers it, so that it is not read again."""
        self.blank[key] = label
        self._unsaved_blanks.append(key)

    def _nothing_enrolled(self) -> ScribalError:
        causes = [own["error"] for own in self.failed]
        causes += [f"{title_of(label)}: there is no handwriting; {_OVERRULE}." for label in self.blank.values()]
        return ScribalError("\n  ".join(["Nothing could be enrolled.", *causes]))

    def _summary(self, gallery: Gallery) -> Answer:
        counts = {"added": len(self.added), "named": len(self.named), "already_enrolled": self.repeated}
        doubts = doubts_about(gallery, [*self.added.values(), *self.named.values()])
        failed = sorted(self.failed, key=lambda failure: failure["path"])
        left_out = {"no_handwriting": list(self.blank.values()), "failed": failed}
        return summary_of(gallery) | {"created": self.created} | counts | doubts | left_out


def enroll(workspace: Workspace, source: Source, split: str | None, writer: str | None, unnamed: bool) -> Answer:
    path = workspace.gallery_path()
    items = labelled_items(source, split, workspace.choices, writer, unnamed)
    if not path.exists():
        reader = workspace.reader(items)
        enrolment = Enrolment(path, reader.bundle)
        point_out_similar_gallery(path)
        return enrolment.save_all(_records(enrolment, reader, items))

    with workspace.open_gallery() as gallery:
        check_model(workspace, gallery)
        reader = workspace.reader(items, gallery)
        enrolment = Enrolment(path, reader.bundle)
        new, known = _without_enrolled(enrolment, gallery, items, workspace.choices)
    return enrolment.save_all(chain(known, _records(enrolment, reader, new)))


def check_model(workspace: Workspace, gallery: Gallery) -> None:
    if workspace.model is None:
        return
    if records.method_identity(workspace.bundle(gallery.kind)) != records.method_identity(gallery.bundle):
        raise ScribalError(
            f"{gallery.path} was not made with {workspace.model}. Leave out --model, or change the gallery's with "
            "`scribal reindex --model`."
        )


def point_out_similar_gallery(path: Path) -> None:
    with suppress(OSError):
        for name in difflib.get_close_matches(path.name, os.listdir(path.parent), cutoff=0.7):  # noqa: PTH208
            if is_gallery(other := path.with_name(name)):
                log.warning(f"{path} is a new gallery. If you meant {other}, delete the new one and enroll again.")
                return


def _without_enrolled(
    enrolment: Enrolment, gallery: Gallery, items: Sequence[Item], choices: Choices
) -> tuple[list[Item], list[Record]]:
    """The items to read, and records without handwriting for those that are enrolled but ask for a change."""
    new, known = [], []
    for item in progress(items, "Looking for what is new", len(items)):
        try:
            stamp = _stamp(item, choices)
            if _may_be_blank(item) and records.fact(gallery.connection, key := _blank_key(stamp, choices)) is not None:
                enrolment.blank[key] = item.label()
                continue
            is_untouched = (twin := gallery.entry_known_as(stamp)) is not None
            twin = twin or gallery.entry_known_as(_files_key(item, choices))
        except OSError, UnreadableFile:  # it is named when it is read
            twin = None
        if twin is None or item.problem:
            new.append(item)
        elif is_untouched and (not item.writer or gallery.spelling_of(item.writer) == twin.writer):
            enrolment.repeated += 1
        else:
            entry = replace(twin, writer=item.writer, sheet=item.sheet, label=item.label())
            known.append(Record(entry, None, None, [*gallery.keys_of(twin), stamp]))
    return new, known


def _records(enrolment: Enrolment, reader: Reader, items: Sequence[Item]) -> Iterator[Record | None]:
    """A document of which any file cannot be read is left out whole, so that it can be enrolled after the repair."""
    stamps = [_stamp_if_any(item, reader.choices) for item in items]  # first, in case a file changes as it is read
    for stamp, reading in zip(stamps, replace(reader, keeps_handwriting=True).read_each(items), strict=True):
        if reading.no_handwriting and not reading.errors and stamp and _may_be_blank(reading.item):
            enrolment.pass_over(_blank_key(stamp[0], reader.choices), reading.item.label())
            yield None
        elif reading.errors or reading.embedding is None:
            reason = f"{reading.reason}; {_OVERRULE}" if reading.no_handwriting else reading.reason
            enrolment.failed.append(replace(reading, reason=reason).as_failure())
            yield None
        else:
            yield record_of(reading, [*stamp, _files_key(reading.item, reader.choices, reading.hashes)])


def _may_be_blank(item: Item) -> bool:
    """A pile or a long file has blank backs and covers. A file that is given as someone's writing must have some."""
    return not item.writer or "page" in item.label()


def _blank_key(stamp: str, choices: Choices) -> str:
    return f"blank {digest(stamp, FINDER, choices.whole_page, choices.layout)}"


def record_of(reading: Reading, keys: Sequence[str] = ()) -> Record:
    item = reading.item
    entry = Entry(item.writer, item.sheet, item.label(), reading.digest, reading.part_digests, reading.hashes)
    return Record(entry, reading.embedding, reading.handwriting, [*reading.keys, *keys])


def _stamp(item: Item, choices: Choices) -> str:
    """The same for as long as the item's files lie untouched where they are. It reads none of them."""
    states = []
    for file in item.files:
        path = (item.root / file.path).absolute()
        status = path.stat()
        states.append((str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns, picks_of(file)))
    return digest("stamp", states, choices.y_up)


def _stamp_if_any(item: Item, choices: Choices) -> list[str]:
    try:
        return [_stamp(item, choices)]
    except OSError:
        return []


def _files_key(item: Item, choices: Choices, hashes: dict[str, str] | None = None) -> str:
    """The same for the same bytes, wherever they are moved. It decodes none of them."""
    hashes = hashes or {file.path: sha256_of(item.root / file.path) for file in item.files}
    return digest("files", [(hashes[file.path], picks_of(file)) for file in item.files], choices.y_up)
