"""Finding the files of documents that were enrolled in format 1, which kept their hashes but not their writing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from scribal.corpora.manifest import Sample
from scribal.errors import UnreadableFile
from scribal.progress import progress
from scribal.recognition.gallery.records import Entry
from scribal.recognition.reading import sha256_of
from scribal.recognition.sources import Choices, Item, pages_of


def originals_of(entries: Sequence[Entry], gallery: Path, folders: Sequence[Path]) -> dict[int, Item]:
    """By id, for the entries of which every file is found.

    A file is sought where it was enrolled from, then under any name in `folders` and in the gallery's own folder.
    """
    wanted = {content for entry in entries for content in entry.hashes.values()}
    endings = {Path(name).suffix.lower() for entry in entries for name in entry.hashes}
    found: dict[str, Path] = {}
    for path in progress(_candidates(entries, gallery, folders, endings), "Looking for the originals"):
        if len(found) == len(wanted):
            break
        with suppress(OSError, UnreadableFile):
            if path.is_file() and (content := sha256_of(path)) in wanted:
                found.setdefault(content, path.absolute())
    complete = [entry for entry in entries if entry.hashes and found.keys() >= set(entry.hashes.values())]
    return {entry.id: _item(entry, found) for entry in complete}


def _candidates(entries: Sequence[Entry], gallery: Path, folders: Sequence[Path], endings: set[str]) -> Iterator[Path]:
    for entry in entries:
        root = Path(entry.label["path"].removesuffix(next(iter(entry.hashes), ""))).expanduser()
        for name in entry.hashes:
            yield from (root / name, gallery.parent / root / name)
    for folder in (*folders, gallery.parent):
        for parent, subfolders, names in os.walk(folder):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            yield from (Path(parent, name) for name in names if Path(name).suffix.lower() in endings)


def _item(entry: Entry, found: dict[str, Path]) -> Item:
    samples = [Sample(str(found[content]), page=entry.label.get("page")) for content in entry.hashes.values()]
    files = [page for sample in samples for page in pages_of(Path(), sample, Choices())]
    return Item(entry.label["path"], Path(), tuple(files), entry.label.get("document"))
