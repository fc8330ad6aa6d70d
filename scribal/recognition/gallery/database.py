"""The SQLite file under a gallery: its tables, how it is opened, and the lock that its writers hold."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from filelock import FileLock

from scribal.errors import ScribalError
from scribal.files import remove_drafts

FORMAT_VERSION = 2
APPLICATION_ID = b"Scrb"  # at byte 68 of the file
_SQLITE_MAGIC = b"SQLite format 3\0"
_FORMAT_1_SIGN = b'"checksum":{"dtype":"U8"'  # in its safetensors header
_HEAD_BYTES = 2048
_WAIT_SECONDS = 3600  # for a long change by another process
_PAGE_BYTES = 8192

# Large values have tables of their own, so that a scan of the small ones reads little.
_SCHEMA = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE methods (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, version INTEGER NOT NULL,
    identity TEXT NOT NULL UNIQUE, spec BLOB NOT NULL, weights BLOB NOT NULL
);
CREATE TABLE documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT, writer TEXT NOT NULL, writer_key TEXT NOT NULL,
    digest TEXT NOT NULL, details TEXT NOT NULL, checksum INTEGER NOT NULL
);
CREATE INDEX documents_by_writer ON documents (writer, digest);
CREATE INDEX documents_by_writer_key ON documents (writer_key);
CREATE TABLE keys (key TEXT PRIMARY KEY, document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE);
CREATE INDEX keys_by_document ON keys (document);
CREATE TABLE handwriting (document INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE, content BLOB NOT NULL);
CREATE TABLE previews (document INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE, content BLOB NOT NULL);
CREATE TABLE vectors (
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    method INTEGER NOT NULL REFERENCES methods ON DELETE CASCADE,
    content BLOB NOT NULL, PRIMARY KEY (document, method)
);
CREATE TABLE sketches (document INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE, content BLOB NOT NULL);
"""


class Damaged(Exception):
    """The file's content is not what Scribal wrote."""


def format_of(path: Path) -> int | None:
    """By its first bytes; None if it is no gallery. Raises OSError."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(_SQLITE_MAGIC) and head[68:72] == APPLICATION_ID:
        return FORMAT_VERSION
    return 1 if _FORMAT_1_SIGN in head else None


def is_gallery(path: Path) -> bool:
    try:
        return path.is_file() and format_of(path) is not None
    except OSError:
        return False


def created(path: Path | str) -> sqlite3.Connection:
    """An empty gallery in an empty file, or in `:memory:`."""
    connection = _configured(sqlite3.connect(path, isolation_level=None))
    connection.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
    connection.execute(f"PRAGMA application_id = {int.from_bytes(APPLICATION_ID)}")
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    connection.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
    return connection


def opened(path: Path) -> sqlite3.Connection:
    """Only a file with exactly our tables is accepted, so no trigger or view of someone else's ever runs."""
    address = f"{path.resolve().as_uri()}?mode=rw"  # never creates the file; reads one that is write-protected
    connection = sqlite3.connect(address, timeout=_WAIT_SECONDS, isolation_level=None, uri=True)
    try:
        _configured(connection)
        if connection.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
            raise ScribalError(f"{path} was written by a newer Scribal. Upgrade to open it.")
        if _schema_of(connection) != _own_schema():
            raise Damaged("its tables are not Scribal's")
    except BaseException:
        connection.close()
        raise
    return connection


def _configured(connection: sqlite3.Connection) -> sqlite3.Connection:
    for setting in ("trusted_schema = OFF", "cell_size_check = ON", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {setting}")
    return connection


def _schema_of(connection: sqlite3.Connection) -> set[tuple[str, ...]]:
    return set(connection.execute("SELECT type, name, tbl_name, sql FROM sqlite_master"))


@cache
def _own_schema() -> set[tuple[str, ...]]:
    with closing(created(":memory:")) as connection:
        return _schema_of(connection)


@contextmanager
def transaction(connection: sqlite3.Connection, writing: bool = False) -> Iterator[None]:
    """All of the block sees one state of the file, and all of its changes are made or none."""
    if connection.in_transaction:
        yield
        return
    connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
    with connection:
        yield


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns SQLite's errors, and signs of damage, into messages with a remedy."""
    try:
        yield
    except (sqlite3.Error, Damaged) as error:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            message = f"Cannot write {path}: {error}. Free some space; the gallery is whole."
        elif code.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")):
            message = f"Cannot write {path}: {error}. Check its permissions and its folder's, or change a copy."
        elif code.startswith("SQLITE_BUSY"):
            message = f"Another program keeps {path} locked. Close it, and try again."
        else:
            message = f"{path} is not a whole gallery ({error}). Name another file, or restore it."
        raise ScribalError(message) from error


def sealed(content: bytes) -> bytes:
    """With a checksum before it. SQLite notices a broken structure, but not a changed value."""
    return zlib.crc32(content).to_bytes(4) + content


def unsealed(value: object) -> bytes:
    if not isinstance(value, bytes) or value[:4] != zlib.crc32(memoryview(value)[4:]).to_bytes(4):
        raise Damaged("a checksum is wrong")
    return value[4:]


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Held for every change. SQLite's own lock cannot cover making the file, or replacing one of format 1."""
    path = path.resolve()
    lock = FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire()
    except OSError as error:
        raise ScribalError(f"Cannot write beside {path}: {error.strerror}. Choose another folder.") from error
    try:
        remove_drafts(path)  # a killed writer's, which would outlive the removal of a writer
        yield
    finally:
        lock.release()
