"""`Gallery`: what an open gallery holds. Documents are read from the file only as they are asked for."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from types import TracebackType
from typing import Protocol, Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load

from scribal.corpora.document import Document
from scribal.corpora.manifest import evenly
from scribal.corpora.names import writer_key
from scribal.encoding.embeddings import Embeddings
from scribal.errors import ScribalError
from scribal.formats import Kind
from scribal.methods.base import Method, State
from scribal.recognition import calibrating
from scribal.recognition.bundle import Bundle, open_bundle
from scribal.recognition.gallery import database, format_1, handwriting, records
from scribal.recognition.gallery.database import Damaged, unsealed
from scribal.recognition.gallery.records import Entry, Record
from scribal.reports.pictures import jpeg, picture
from scribal.scoring.backends import Backend
from scribal.scoring.default_backends import ReferenceCosine

MOST_FITTED = 1000  # documents that a back end learns from
_POPULATION, _PER_WRITER = 600, 6  # documents that calibration is measured on
_SEARCH_WHITENING = 0.25  # chosen on validation writers of IAM, KHATT and ICDAR 2013, and on parts of open sets' pages


class Hashed(Protocol):
    keys: list[str]


@dataclass(frozen=True)
class Catalogue:
    """The documents that have a vector by the gallery's method, in order of writer. The unnamed ones come first."""

    ids: np.ndarray
    owners: list[str]

    @cached_property
    def rows_by_writer(self) -> dict[str, range]:
        """Of the named documents."""
        counts = Counter(self.owners)
        spans = pairwise(accumulate(counts.values(), initial=0))
        return {writer: range(*span) for writer, span in zip(counts, spans, strict=True) if writer}

    @property
    def named(self) -> range:
        return range(self.owners.count(""), len(self.owners))


class Gallery:
    """Use it in a `with` statement, which closes the file and turns signs of damage into a `ScribalError`."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path, self.connection = path, connection
        self.method_id = records.number_fact(connection, "method")

    @classmethod
    def load(cls, path: Path) -> Self:
        """A gallery of format 1 is migrated in memory, and its file is left as it is."""
        try:
            version = database.format_of(path)
        except FileNotFoundError as error:
            raise ScribalError(f"There is no gallery {path}. Make one with `scribal enroll`.") from error
        except OSError as error:
            raise ScribalError(f"Cannot open {path}: {error.strerror}. Name a gallery file.") from error
        with database.explained(path), ExitStack() as unless_it_opens:
            if version is None:
                raise Damaged("it does not begin as one")
            connection = database.created(":memory:") if version == 1 else database.opened(path)
            unless_it_opens.callback(connection.close)
            if version == 1:
                format_1.migrate(path, connection)
            gallery = cls(path, connection)
            unless_it_opens.pop_all()
        return gallery

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.connection.close()
        if isinstance(error, sqlite3.Error | Damaged):
            with database.explained(self.path):
                raise error

    # The method.

    @cached_property
    def bundle(self) -> Bundle:
        row = self.connection.execute("SELECT spec, weights FROM methods WHERE id = ?", (self.method_id,)).fetchone()
        if row is None:
            raise Damaged("its method is missing")
        return open_bundle(unsealed(row[0]), unsealed(row[1]), name=f"in {self.path}")

    @property
    def method(self) -> Method:
        return self.bundle.model

    @property
    def kind(self) -> Kind:
        return self.method.kind

    # The documents.

    @cached_property
    def catalogue(self) -> Catalogue:
        with database.transaction(self.connection):
            query = "SELECT count(*) FROM vectors WHERE method = ?"
            has_all = self.connection.execute(query, (self.method_id,)).fetchone()[0] == self.count
            join = "" if has_all else f"CROSS JOIN vectors ON document = id AND method = {self.method_id}"  # it is slow
            rows = self.connection.execute(
                f"SELECT id, writer FROM documents {join} ORDER BY writer, digest"
            ).fetchall()
        return Catalogue(np.array([row[0] for row in rows], np.int64), [row[1] for row in rows])

    @property
    def writers(self) -> list[str]:
        """Sorted."""
        return list(self.catalogue.rows_by_writer)

    @property
    def count(self) -> int:
        """Of all documents, named or not."""
        return self.connection.execute("SELECT count(*) FROM documents").fetchone()[0]

    @property
    def fingerprint(self) -> str:
        """A SHA-256 of the method, the documents and their writers. It is the same in any order of enrolment."""
        rows = self.connection.execute("SELECT writer, digest FROM documents ORDER BY writer, digest").fetchall()
        return hashlib.sha256(json.dumps([records.method_identity(self.bundle), rows]).encode()).hexdigest()

    def spelling_of(self, writer: str) -> str | None:
        """The name as it was enrolled, whatever its letter case, accents and spaces here; None if it is not."""
        query = "SELECT writer FROM documents WHERE writer_key = ? LIMIT 1"
        row = self.connection.execute(query, (writer_key(records.storable(writer)),)).fetchone()
        return row[0] if row else None

    def all_entries(self) -> list[Entry]:
        return records.entries_where(self.connection, "TRUE")

    def entries(self, ids: Iterable[int]) -> list[Entry]:
        """In the order of the ids."""
        ids = [int(number) for number in ids]
        found = records.entries_where(self.connection, "id IN (SELECT value FROM json_each(?))", json.dumps(ids))
        by_id = {entry.id: entry for entry in found}
        if not by_id.keys() >= set(ids):
            raise self._changed()
        return [by_id[number] for number in ids]

    def entries_of(self, writer: str) -> list[Entry]:
        """Those that can be compared."""
        return self.entries(self.catalogue.ids[list(self.catalogue.rows_by_writer.get(writer, ()))])

    def entry_known_as(self, *keys: str) -> Entry | None:
        for key in keys:
            if found := records.entries_where(self.connection, "id = (SELECT document FROM keys WHERE key = ?)", key):
                return found[0]
        return None

    def keys_of(self, entry: Entry) -> list[str]:
        rows = self.connection.execute("SELECT key FROM keys WHERE document = ? ORDER BY rowid", (entry.id,))
        return [row[0] for row in rows]

    def without_vector(self, method_id: int | None = None) -> list[Entry]:
        """The documents that the gallery's method, or this one, has not described. They are in no comparison."""
        condition = "NOT EXISTS (SELECT 1 FROM vectors WHERE document = id AND method = ?)"
        return records.entries_where(self.connection, condition, method_id or self.method_id)

    def without_handwriting(self) -> list[Entry]:
        """Those that came from format 1."""
        return records.entries_where(self.connection, "id NOT IN (SELECT document FROM handwriting)")

    def has_vector(self, entry: Entry, method_id: int) -> bool:
        query = "SELECT 1 FROM vectors WHERE document = ? AND method = ?"
        return self.connection.execute(query, (entry.id, method_id)).fetchone() is not None

    def record_of(self, entry: Entry) -> Record:
        """Without an embedding."""
        return Record(
            entry, None, self.stored("handwriting", entry), self.keys_of(entry), self.stored("previews", entry)
        )

    def enrolled_copy(self, reading: Hashed) -> Entry | None:
        """The document with the same pixels or points."""
        return self.entry_known_as(*reading.keys)

    def embeddings(self, entries: Sequence[Entry]) -> Embeddings:
        return self.embeddings_by_id([entry.id for entry in entries])

    def embeddings_by_id(self, ids: Iterable[int]) -> Embeddings:
        query = "SELECT content FROM vectors WHERE document = ? AND method = ?"
        with database.transaction(self.connection):
            rows = [self.connection.execute(query, (int(number), self.method_id)).fetchone() for number in ids]
        if None in rows:
            raise self._changed()
        if not rows:
            return Embeddings(np.empty((0, 0), np.float32), *np.empty((3, 0), np.float32))
        return records.embeddings_from([row[0] for row in rows])

    def stored(self, table: str, entry: Entry) -> bytes | None:
        """The entry's `handwriting` or `previews`, as bytes."""
        row = self.connection.execute(f"SELECT content FROM {table} WHERE document = ?", (entry.id,)).fetchone()
        return None if row is None else unsealed(row[0])

    def document(self, entry: Entry) -> Document | None:
        """Its handwriting, in grey and at its own size. None if it was enrolled in format 1."""
        content = self.stored("handwriting", entry)
        if content is None:
            return None
        return replace(handwriting.unpacked(content), id=entry.label["path"], writer=entry.writer, sheet=entry.sheet)

    def picture(self, entry: Entry) -> bytes:
        """A small JPEG."""
        document = self.document(entry)
        return jpeg(picture(document.parts)) if document else self.stored("previews", entry) or b""

    def _changed(self) -> ScribalError:
        return ScribalError(f"{self.path} was changed while it was being read. Run the command again.")

    # What is fitted on the documents. A small gallery stores no back end, as it is quicker fitted than read.

    def backend(self) -> Backend:
        """The method's back end, with what it has learnt from this gallery. It is ready for `pair_scores`."""
        return copy(self._backend)

    def search_backend(self) -> Backend:
        """For comparing document with document.

        A whitening that has seen all of a hand's documents shrinks that very hand away. Where a reference population
        has whitened already, the gallery's own then counts only in part. Sketches are of the full whitening.
        """
        backend = self.backend()
        if isinstance(backend, ReferenceCosine) and len(self.catalogue.ids) <= MOST_FITTED:
            backend.whitener = replace(backend.whitener, shrinkage=_SEARCH_WHITENING * backend.whitener.shrinkage)
        return backend

    @cached_property
    def _backend(self) -> Backend:
        stored = self.arrays("backend")
        if not stored:
            return self.learnt_backend()
        try:
            return self.method.backend().restored(stored)
        except (LookupError, TypeError) as error:
            raise Damaged("its back end cannot be read") from error

    def learnt_backend(self) -> Backend:
        """Learnt now, from an even sample of the documents."""
        rows = evenly(range(len(self.catalogue.ids)), MOST_FITTED)
        known = self.embeddings_by_id(self.catalogue.ids[rows])
        return self.method.backend().learn(known, [self.catalogue.owners[row] for row in rows])

    def population(self) -> list[Entry]:
        """A bounded sample of the named documents, of whole writers from all over the gallery."""
        by_writer = list(self.catalogue.rows_by_writer.values())
        count = sum(min(len(rows), _PER_WRITER) for rows in by_writer)
        chosen = evenly(by_writer, len(by_writer) * _POPULATION // max(count, 1))
        return self.entries(self.catalogue.ids[[row for rows in chosen for row in evenly(rows, _PER_WRITER)]])

    @cached_property
    def calibration(self) -> State:
        """What `calibrating.calibrate` gave. It is measured now if the file has none of today's version."""
        stored = self.arrays(f"calibration {calibrating.VERSION}")
        return self.measured_calibration() if stored is None else stored

    def measured_calibration(self) -> State:
        entries = self.population()
        writers = np.array([entry.writer for entry in entries], str)
        sheets = np.array([entry.sheet for entry in entries], str)
        trained_on = np.isin(writers, self._writers_trained_on(sorted(set(writers.tolist()))))
        return calibrating.calibrate(self.method, self.embeddings(entries), writers, sheets, trained_on)

    def _writers_trained_on(self, writers: Sequence[str]) -> list[str]:
        if not (seen := self.bundle.trained_on):
            return []
        return [
            writer for writer in writers if any(seen.intersection(own.part_digests) for own in self.entries_of(writer))
        ]

    def arrays(self, name: str) -> State | None:
        content = records.fact(self.connection, name)
        try:
            return None if content is None else load(content)
        except SafetensorError as error:
            raise Damaged(f"its {name} cannot be read") from error

    def forget(self) -> None:
        """After a change: nothing that was read before it is used again."""
        for name in ("catalogue", "_backend", "calibration"):
            self.__dict__.pop(name, None)
        if (method_id := records.number_fact(self.connection, "method")) != self.method_id:
            self.method_id = method_id
            self.__dict__.pop("bundle", None)
