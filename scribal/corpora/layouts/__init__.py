"""One function per corpus, from its folder as downloaded to a manifest. Its docstring is the layout it expects."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scribal.corpora.checks import without_contradictions
from scribal.corpora.layouts import folders, pen
from scribal.corpora.layouts.listing import Listing
from scribal.corpora.manifest import Manifest, read_manifest
from scribal.errors import ScribalError, suggest
from scribal.formats import SUFFIXES, Kind, kind_of


@dataclass(frozen=True)
class Layout:
    read: Callable[[Listing], Manifest]
    kind: Kind | None = None  # None: either
    telltale: str | None = None  # a pattern that only this corpus's paths match


LAYOUTS = {
    "iam-ondb": Layout(pen.iam_ondb, "pen", pen.IAM_ONDB_FILE),
    "casia": Layout(pen.casia, "pen", pen.CASIA_FILE),
    "casia-chinese": Layout(pen.casia_chinese, "pen"),
    "inkml": Layout(pen.inkml, "pen"),
    "writers": Layout(folders.writer_folders),
    "unlabelled": Layout(folders.unlabelled),
}


def find_manifest(path: Path, kind: Kind, layout: str | None = None) -> Manifest:
    """The samples of a manifest file or a corpus folder, less those with contradictory labels."""
    if not path.exists():
        raise ScribalError(f"{path} does not exist. {expected_layout(kind, layout)}")
    if path.is_file():
        if kind_of(path):
            raise ScribalError(f"{path} is a single sample. {expected_layout(kind, layout)}")
        manifest = read_manifest(path)
    else:
        listing = Listing.of(path, kind)
        layout = layout or _recognise(listing)
        if layout not in (valid := [name for name, known in LAYOUTS.items() if known.kind in (kind, None)]):
            raise ScribalError(f"There is no {kind} corpus called '{layout}'. {suggest(layout, valid)}")
        manifest = LAYOUTS[layout].read(listing)
        layout = layout if listing.samples else None
    return require_samples(without_contradictions(manifest), path, kind, layout)


def require_samples(manifest: Manifest, path: Path, kind: Kind, layout: str | None) -> Manifest:
    if not manifest.samples:
        causes = "".join(f"\n  {note}" for note in manifest.notes)
        raise ScribalError(f"{path} holds no usable {kind} samples.{causes}\n{expected_layout(kind, layout)}")
    return manifest


def expected_layout(kind: Kind, layout: str | None) -> str:
    if layout in LAYOUTS:
        return f"Expected the {layout} layout: {inspect.getdoc(LAYOUTS[layout].read)}"
    corpora = ", ".join(name for name, known in LAYOUTS.items() if known.kind == kind)
    return (
        f"Expected a manifest (a CSV with a 'path' column), a folder with one folder per writer, or a corpus as "
        f"downloaded ({corpora}), with files ending in {', '.join(SUFFIXES[kind])}."
    )


def _recognise(listing: Listing) -> str:
    for name, layout in LAYOUTS.items():
        if layout.kind == listing.kind and layout.telltale and listing.matching(layout.telltale):
            return name
    if folders.has_writer_folders(listing):
        return "writers"
    return "inkml" if listing.kind == "pen" else "unlabelled"
