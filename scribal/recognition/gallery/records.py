"""The rows of a gallery's tables, as objects and as bytes."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from scribal.corpora.names import writer_key
from scribal.encoding.embeddings import Embeddings
from scribal.files import digest
from scribal.recognition.bundle import Bundle, bundle_bytes
from scribal.recognition.gallery.database import Damaged, sealed, unsealed

_MEASURES = 3  # a stored vector follows its size, noise and amount


@dataclass(frozen=True)
class Entry:
    """An enrolled document."""

    writer: str  # empty if it is unnamed
    sheet: str  # entries of one writer and sheet are never a same-writer pair
    label: dict[str, Any]  # as `Item.label`
    digest: str  # `Document.digest`, or the hash of format 1 until its original is read again
    part_digests: list[str]
    hashes: dict[str, str]  # each file's SHA-256
    id: int = field(default=0, compare=False)  # within its gallery


@dataclass(frozen=True)
class Record:
    """All that a gallery holds of one document."""

    entry: Entry
    embedding: Embeddings | None  # one row, by the gallery's method
    handwriting: bytes | None  # see `handwriting.packed`; format 1 did not keep it
    keys: Sequence[str]  # hashes by which it is recognised, the one of its content first
    preview: bytes | None = None  # format 1's small JPEG


def insert_record(connection: sqlite3.Connection, record: Record, method: int) -> int:
    """Gives the new document's id."""
    cursor = connection.execute("INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?)", _columns(record.entry))
    document = cursor.lastrowid
    assert document is not None
    insert_keys(connection, document, record.keys)
    if record.embedding is not None:
        put_vector(connection, document, method, record.embedding)
    for table, content in (("handwriting", record.handwriting), ("previews", record.preview)):
        if content is not None:
            connection.execute(f"INSERT INTO {table} VALUES (?, ?)", (document, sealed(content)))
    return document


def update_entry(connection: sqlite3.Connection, entry: Entry) -> None:
    connection.execute(
        "UPDATE documents SET writer = ?, writer_key = ?, digest = ?, details = ?, checksum = ? WHERE id = ?",
        (*_columns(entry), entry.id),
    )


def insert_keys(connection: sqlite3.Connection, document: int, keys: Iterable[str]) -> None:
    connection.executemany("INSERT OR IGNORE INTO keys VALUES (?, ?)", [(key, document) for key in keys])


def storable(name: str) -> str:
    """A folder's name need not be valid Unicode, but SQLite's text must."""
    return name.encode(errors="backslashreplace").decode()


def _columns(entry: Entry) -> tuple[str, str, str, str, int]:
    details = {"sheet": entry.sheet, "label": entry.label, "part_digests": entry.part_digests, "hashes": entry.hashes}
    text = json.dumps(details)
    writer = storable(entry.writer)
    return writer, writer_key(writer), entry.digest, text, _checksum(writer, entry.digest, text)


def _checksum(*texts: str) -> int:
    return zlib.crc32(repr(texts).encode())


def entries_where(connection: sqlite3.Connection, condition: str, *values: object) -> list[Entry]:
    """In order of writer, then digest, so that the order of enrolment leaves no trace in a score."""
    query = f"SELECT id, writer, digest, details, checksum FROM documents WHERE {condition} ORDER BY writer, digest"
    entries = []
    for number, writer, own_digest, details, checksum in connection.execute(query, values):
        if checksum != _checksum(writer, own_digest, details):
            raise Damaged("a checksum is wrong")
        try:
            entries.append(Entry(writer, digest=own_digest, id=number, **json.loads(details)))
        except (ValueError, TypeError) as error:
            raise Damaged("a document's details cannot be read") from error
    return entries


def put_vector(connection: sqlite3.Connection, document: int, method: int, embedding: Embeddings) -> None:
    values = np.concatenate([embedding.sizes, embedding.noises, embedding.amounts, embedding.vectors[0]])
    content = sealed(values.astype("<f4").tobytes())
    connection.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", (document, method, content))


def embeddings_from(contents: Sequence[bytes]) -> Embeddings:
    """The reverse of `put_vector`, for many."""
    try:
        values = np.stack([np.frombuffer(unsealed(content), "<f4") for content in contents])
        sizes, noises, amounts = values[:, :_MEASURES].T.copy()
    except ValueError as error:
        raise Damaged("its vectors differ in length") from error
    return Embeddings(np.ascontiguousarray(values[:, _MEASURES:]), sizes, noises, amounts)


def method_identity(bundle: Bundle) -> str:
    """Equal for two methods that give the same vectors."""
    spec, state = bundle.model.spec, bundle.model.state()
    arrays = [part for name in sorted(state) for part in (name, state[name].tobytes())]
    return digest(spec.name, spec.version, spec.finder, json.dumps(spec.settings, sort_keys=True), *arrays)


def insert_method(connection: sqlite3.Connection, bundle: Bundle) -> int:
    """Gives its id, whether it is new or not."""
    if (known := id_of_method(connection, bundle)) is not None:
        return known
    spec, weights = bundle_bytes(bundle.model, bundle.provenance, bundle.trained_on)
    row = bundle.model.spec.name, bundle.model.spec.version, method_identity(bundle), sealed(spec), sealed(weights)
    number = connection.execute("INSERT INTO methods VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
    assert number is not None
    return number


def id_of_method(connection: sqlite3.Connection, bundle: Bundle) -> int | None:
    row = connection.execute("SELECT id FROM methods WHERE identity = ?", (method_identity(bundle),)).fetchone()
    return row[0] if row else None


def drop_unused_methods(connection: sqlite3.Connection, current: int) -> None:
    connection.execute("DELETE FROM methods WHERE id != ? AND id NOT IN (SELECT method FROM vectors)", (current,))


def fact(connection: sqlite3.Connection, name: str) -> bytes | None:
    row = connection.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
    return None if row is None else unsealed(row[0])


def put_fact(connection: sqlite3.Connection, name: str, value: bytes | None) -> None:
    """None deletes it."""
    connection.execute("DELETE FROM facts WHERE name = ?", (name,))
    if value is not None:
        connection.execute("INSERT INTO facts VALUES (?, ?)", (name, sealed(value)))


def number_fact(connection: sqlite3.Connection, name: str) -> int:
    """0 if it was never set."""
    return int.from_bytes(fact(connection, name) or b"")


def put_number_fact(connection: sqlite3.Connection, name: str, value: int) -> None:
    put_fact(connection, name, value.to_bytes(8))
