"""Writing files so that a kill or a full disk leaves the old one whole, and naming things by content."""

import csv
import glob
import hashlib
import io
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from scribal.errors import ScribalError

_PATH_START = r"(?<![^\s(\"'])"
_FOLDERS = re.compile(rf"{_PATH_START}(?:[A-Za-z]:|~)?[/\\](?:(?:(?![:,;] | [/\\])[^/\\\n])*[/\\])*(?=\S)")


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """Yield a sibling path to write to; it becomes `path` only if the block succeeds.

    Only its owner may read a `private` draft, or a new file made from one. A file that exists keeps its permissions.
    """
    draft = path.with_name(f".draft-{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if private or path.exists():
            draft.touch(0o600)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise ScribalError(
            f"Cannot write {path}: {error.strerror or error}. Free some space or choose another folder."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def remove_drafts(path: Path) -> None:
    """Only for a caller that holds a lock on `path`."""
    for draft in path.parent.glob(f".draft-????????.{glob.escape(path.name)}"):
        draft.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_text(path, csv_text(header, rows))


def as_table(records: Sequence[Mapping[str, object]]) -> tuple[list[str], list[list[object]]]:
    """A header with every key that any record has, and the rows."""
    header = list(dict.fromkeys(key for record in records for key in record))
    return header, [[record.get(key) for key in header] for record in records]


def shortened(text: str) -> str:
    """For a report, which may be sent on: each absolute path in the text, from the working folder or else its end."""
    here = re.escape(str(Path.cwd()).rstrip("/\\"))
    text = re.sub(rf"{_PATH_START}{here}[/\\]" if here else "^$", "", text)
    return _FOLDERS.sub("\u2026/", text)


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula is written after an apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    for row in rows:
        writer.writerow([f"'{c}" if isinstance(c, str) and c.startswith(tuple("=+-@\t\r")) else c for c in row])
    return text.getvalue()


def digest(*parts: object) -> str:
    """Sixteen hex digits that stand for bytes and for values with a stable `repr`."""
    state = hashlib.sha256()
    for part in parts:
        state.update(part if isinstance(part, bytes) else repr(part).encode())
    return state.hexdigest()[:16]


def cache_folder() -> Path:
    """`$SCRIBAL_CACHE`, or the user's cache folder. It holds handwriting, so only its owner may read it."""
    folder = Path(os.environ.get("SCRIBAL_CACHE") or user_cache_path("scribal")).expanduser()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            with suppress(PermissionError):  # a shared folder is someone else's, and our files in it are private
                folder.chmod(0o700)
    except OSError as error:
        raise ScribalError(f"Cannot create {folder}: {error.strerror}. Set SCRIBAL_CACHE to another folder.") from error
    return folder
