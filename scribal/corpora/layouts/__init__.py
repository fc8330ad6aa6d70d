"""One function per corpus, from its folder as downloaded to a manifest. Its docstring is the layout it expects."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from scribal.corpora.checks import without_contradictions
from scribal.corpora.layouts import folders, iam, numbered, pages, pen
from scribal.corpora.layouts.listing import Listing
from scribal.corpora.layouts.protocols import find_protocol
from scribal.corpora.manifest import Manifest, read_manifest
from scribal.errors import ScribalError, suggest
from scribal.formats import SUFFIXES, Kind, is_manifest, kind_of


@dataclass(frozen=True)
class Layout:
    read: Callable[[Listing], Manifest]
    kind: Kind | None = None  # None: either
    telltale: str | None = None  # a pattern that this corpus's paths match
    # Where users' own files might match too, one of these must bear it out:
    signs: tuple[str, ...] = ()  # words that the corpus's paths hold
    evidence: Callable[[Listing], bool] | None = None


LAYOUTS = {
    "iam-ondb": Layout(pen.iam_ondb, "pen", pen.IAM_ONDB_FILE),
    "casia": Layout(pen.casia, "pen", pen.CASIA_FILE),
    "casia-chinese": Layout(pen.casia_chinese, "pen"),
    "vnondb": Layout(pen.vnondb, "pen", pen.VNONDB_FILE, evidence=pen.is_vnondb),
    "inkml": Layout(pen.inkml, "pen"),
    "iam": Layout(iam.iam, "page", iam.IAM_FILE, evidence=iam.is_iam),
    "cvl": Layout(pages.cvl, "page", pages.CVL_FILE, ("cvl", "-cropped", "trainset", "testset")),
    "cedar": Layout(pages.cedar, "page", pages.CEDAR_FILE, ("cedar", "_num")),
    "cedar-signatures": Layout(pages.cedar_signatures, "page", pages.CEDAR_SIGNATURE),
    "khatt": Layout(pages.khatt, "page", pages.KHATT_FILE),
    "copiste": Layout(pages.copiste, "page", pages.COPISTE_FILE),
    "wills": Layout(pages.wills, "page", pages.WILL_FILE, ("testament", "wills")),
    "quwi": Layout(numbered.quwi, "page", numbered.NUMBERED_PAGE, ("quwi",)),
    "icdar2013": Layout(
        numbered.icdar2013,
        "page",
        numbered.NUMBERED_PAGE,
        ("icdar", "dataset_2013", "train_answers.csv"),
        numbered.is_in_numbered_folders,
    ),
    "en-ha": Layout(folders.writer_folders, "page"),
    "writers": Layout(folders.writer_folders),
    "unlabelled": Layout(folders.unlabelled),
}


def find_manifest(path: Path, kind: Kind, layout: str | None = None, protocol: str | None = None) -> Manifest:
    """The samples of a manifest file or a corpus folder, less those with contradictory labels.

    `protocol` names one of the corpus's `protocols.PROTOCOLS`, which picks its documents and gives them their splits.
    """
    valid = [name for name, known in LAYOUTS.items() if known.kind in (kind, None)]
    if layout and layout not in valid:
        raise ScribalError(f"There is no {kind} corpus called '{layout}'. {suggest(layout, valid)}")
    if not path.exists():
        raise ScribalError(f"{path} does not exist. {expected_layout(kind, layout)}")
    if path.is_file():
        if not is_manifest(path):
            raise ScribalError(f"{path} is neither a folder nor a manifest. {expected_layout(kind, layout)}")
        if protocol:
            raise ScribalError(f"{path} is a manifest, which has its own splits. Leave out data.protocol.")
        manifest = read_manifest(path)
    else:
        listing = Listing.of(path, kind)
        found = layout or recognise(listing)
        manifest = read_layout(listing, found, protocol)
        manifest = manifest.noting(f"The folder was read as '{found}'; data.corpus names another layout")
        layout = found if listing.samples else layout
    manifest = without_contradictions(manifest)
    if not manifest.samples:
        causes = "".join(f"\n  {note}" for note in manifest.notes if note.names)
        raise ScribalError(f"{path} holds no usable {kind} samples.{causes}\n{expected_layout(kind, layout)}")
    return manifest


def read_layout(listing: Listing, name: str, protocol: str | None = None) -> Manifest:
    layout = LAYOUTS[name]
    manifest = layout.read(listing)
    if layout.telltale:
        manifest = folders.named_by_folders(manifest)
    if protocol and manifest.samples:
        manifest = find_protocol(name, protocol)(manifest, listing)
    if layout.telltale:
        matching = {path for path, _ in listing.matching(layout.telltale)}
        if strangers := [path for path in listing.samples if path not in matching]:
            manifest = manifest.noting(f"Files that are not named as in '{name}', left out", strangers)
    if listing.failures:
        manifest = replace(manifest, failures=tuple(listing.failures))
        manifest = manifest.noting("Folders and links that cannot be opened, left out", map(str, listing.failures))
    return manifest.with_one_spelling()


def describe_source(path: Path, layout: str | None = None) -> tuple[Kind, str]:
    """Whether a folder or manifest holds mostly pen files or pages, and which corpus their names point to."""
    if path.is_file():
        paths = [sample.path for sample in read_manifest(path).samples]
        kinds = {name: found for name in paths if (found := kind_of(name))}
        everything = Listing(path.parent, None, list(kinds), [], kinds=kinds)
    else:
        everything = Listing.of(path)
    kind = max(SUFFIXES, key=list(everything.kinds.values()).count)
    listing = everything.only(kind)
    if not listing.samples:
        raise ScribalError(f"{path} holds no pen files or pages. Give a corpus folder or a manifest.")
    layout = layout or recognise(listing)
    if layout == "casia" and all("chinese" in m["folder"].lower() for _, m in listing.matching(pen.CASIA_FILE)):
        return kind, "casia-chinese"
    return kind, layout


def expected_layout(kind: Kind, layout: str | None) -> str:
    if layout in LAYOUTS:
        return f"Expected the {layout} layout: {inspect.getdoc(LAYOUTS[layout].read)}"
    corpora = ", ".join(name for name, known in LAYOUTS.items() if known.kind == kind)
    return (
        f"Expected a manifest (a CSV with a 'path' column), a folder with one folder per writer, or a corpus as "
        f"downloaded ({corpora}), with files ending in {', '.join(SUFFIXES[kind])}."
    )


def recognise(listing: Listing) -> str:
    """The name of the layout that a folder has."""
    for name, layout in LAYOUTS.items():
        if layout.kind == listing.kind and _fits(listing, layout):
            return name
    if folders.has_writer_folders(listing):
        return "writers"
    return "inkml" if listing.kind == "pen" else "unlabelled"


def _fits(listing: Listing, layout: Layout) -> bool:
    if not layout.telltale or 2 * len(listing.matching(layout.telltale)) <= len(listing.samples):
        return False
    paths = "\n".join([*listing.root.resolve().parts[-2:], *listing.samples, *listing.others]).lower()
    if any(sign in paths for sign in layout.signs):
        return True
    return layout.evidence(listing) if layout.evidence else not layout.signs
