"""Users' own folders."""

import re
from dataclasses import replace

from scribal.corpora.layouts.listing import Listing
from scribal.corpora.manifest import Manifest, Sample

_CORPUS_FOLDER = re.compile(
    r"forms|lines|sentences|words|original|english|chinese|full_|(train|test)set|.*dataset|\d+_\d+$", re.IGNORECASE
)


def has_writer_folders(listing: Listing) -> bool:
    return len({path.partition("/")[0] for path in listing.samples if "/" in path}) > 1


def writer_folders(listing: Listing) -> Manifest:
    """`<writer>/<file>`, each file a document, or `<writer>/<document>/<file>` for documents in several files."""
    samples = [
        Sample(path, path.partition("/")[0], path.rpartition("/")[0] if path.count("/") > 1 else path)
        for path in listing.samples
        if "/" in path
    ]
    manifest = Manifest(listing.root, samples)
    if loose := [path for path in listing.samples if "/" not in path]:
        return manifest.noting("Files outside the writers' folders, left out", loose)
    return manifest


def named_by_folders(manifest: Manifest) -> Manifest:
    """A corpus's files that were sorted into writers' folders take those folders' names, but stay whole documents."""
    folders = [sample.path.rpartition("/")[0].partition("/")[0] for sample in manifest.samples]
    pairs = {(folder, sample.writer) for folder, sample in zip(folders, manifest.samples, strict=True)}
    writers = {writer for _, writer in pairs}
    one_each = len(pairs) == len(set(folders)) and (writers == {""} or len(writers) == len(pairs))
    # The corpora's own folders: `forms/`, `lineStrokes/`, `english1/`, and `a01/` for `a01-000u.png`.
    structural = any(
        _CORPUS_FOLDER.match(folder) or f"/{folder}-" in sample.path
        for folder, sample in zip(folders, manifest.samples, strict=True)
    )
    if not one_each or structural or not all(folders):
        return manifest
    return replace(manifest, samples=[replace(s, writer=f) for f, s in zip(folders, manifest.samples, strict=True)])


def unlabelled(listing: Listing) -> Manifest:
    """Any files in any folders, each a document by an unknown writer."""
    return Manifest(listing.root, [Sample(path) for path in listing.samples])
