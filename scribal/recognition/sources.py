"""What a SOURCE holds: one item for each manifest document, other file, or page of a multi-page file."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scribal.corpora.columns import Corners
from scribal.corpora.layouts.listing import Listing
from scribal.corpora.manifest import Manifest, Note, Sample, grouped, id_order, read_manifest, standard_label
from scribal.errors import ScribalError, UnreadableFile
from scribal.formats import Kind, is_manifest, kind_of, kind_of_sample
from scribal.formats.image import count_pages
from scribal.recognition.gallery.database import is_gallery

Source = Path | str
Answer = dict[str, Any]  # what `--json` prints

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Choices:
    """How the user overrules what would be found. A manifest's own page, box and hand come first."""

    y_up: bool = False  # y grows upward in pen CSV
    whole_page: bool = False  # all ink counts, as it lies
    layout: bool = False  # the lines are those of the ALTO or PAGE file beside an image
    page: int | None = None  # from 1
    box: Corners | None = None
    hand: int | None = None  # 0 wrote most


@dataclass(frozen=True)
class Item:
    """A document that is yet to be read."""

    path: str  # as the user gave it
    root: Path
    files: tuple[Sample, ...]
    name: str | None = None  # the manifest's id for it
    problem: str | None = None  # why it cannot be read

    @classmethod
    def failed(cls, path: Source, problem: str) -> Item:
        return cls(str(path), Path(), (), problem=problem)

    @property
    def writer(self) -> str:
        return next((file.writer for file in self.files if file.writer), "")

    @property
    def sheet(self) -> str:
        """The pages, boxes and hands of one file share it."""
        return self.name or self.path

    @property
    def kind(self) -> Kind | None:
        return file_kind(self.root / self.files[0].path) if self.files else None

    def label(self) -> Answer:
        """What names it in an answer: `path`, and whichever of `document`, `page`, `box` and `hand_number` apply."""
        if self.name is not None:
            return {"path": self.path, "document": self.name}
        return {"path": self.path} | (picks_of(self.files[0]) if self.files else {})


def picks_of(file: Sample) -> Answer:
    """The page, box and hand that were picked, under the names of a manifest's columns."""
    picks: Answer = {"page": file.page, "box": None, "hand_number": file.hand_number}
    if file.box:
        left, top, right, bottom = file.box
        picks["box"] = [left, top, right - left, bottom - top]
    return {name: value for name, value in picks.items() if value is not None}


def file_kind(path: Path) -> Kind | None:
    return kind_of_sample(path) or kind_of(path)


def items_in_all(sources: Sequence[Source], split: str | None, choices: Choices) -> list[Item]:
    """Among several sources, a bad one becomes an item with a `problem`, and the rest go on."""
    found = []
    for source in sources:
        try:
            found += items_in(source, split, choices)
        except ScribalError as error:
            if len(sources) == 1:
                raise
            found.append(Item.failed(source, str(error)))
    return found


def items_in(source: Source, split: str | None, choices: Choices) -> list[Item]:
    """Neither a file's name nor its folder's changes what is read from it."""
    return items_of(source, contents_of(source, split)[0], choices)


def contents_of(source: Source, split: str | None) -> tuple[Manifest, Listing | None]:
    """The files of any source as a manifest, and the listing if it is a folder."""
    path = Path(source).expanduser()
    try:
        if is_manifest(path):
            return _rows_of(path, split), None
        is_folder = path.is_dir()
    except OSError as error:
        raise ScribalError(f"Cannot open {source}: {error.strerror}. Check the path and its permissions.") from error
    if split is not None:
        raise ScribalError(f"{source} is not a manifest, so it has no split '{split}'. Leave out --split.")
    if is_gallery(path):
        raise ScribalError(f"{source} is a gallery, not handwriting. Give it after --gallery.")
    if not is_folder:
        return Manifest(path.parent, [Sample(path.name)]), None
    listing = Listing.of(path)
    if not listing.samples:
        causes = "".join(f"\n  {failure}" for failure in listing.failures)
        raise ScribalError(f"{source} holds no pages or pen files. Give a folder that has some.{causes}")
    if listing.others:
        log.warning(Note(f"Passed over in {source}, as neither pages nor pen files", tuple(listing.others)))
    samples = [Sample(name) for name in sorted(listing.samples, key=id_order)]
    return Manifest(path, samples, failures=tuple(listing.failures)), listing


def _rows_of(path: Path, split: str | None) -> Manifest:
    manifest = read_manifest(path)
    for note in manifest.notes:
        log.warning(note)
    if split is not None:
        manifest = replace(manifest, samples=manifest.split(standard_label("split", split) or split))
    if not manifest.samples:
        raise ScribalError(f"{path} has no rows" + (f" with split '{split}'. Check --split." if split else "."))
    return manifest


def items_of(source: Source, manifest: Manifest, choices: Choices) -> list[Item]:
    """The manifest's documents, then its failures. Writers may number their documents alike."""
    writers: dict[str, set[str]] = {}
    for sample in manifest.samples:
        writers.setdefault(sample.document, set()).update({sample.writer} - {""})

    def document_of(sample: Sample) -> tuple[str, str]:
        return sample.document, sample.writer if len(writers[sample.document]) > 1 else ""

    path = Path(source).expanduser()
    prefix = f"{str(source).rstrip('/')}/" if path.is_dir() else ""
    is_one_file = not prefix and not is_manifest(path)
    items = []
    for (name, _), samples in grouped(dict.fromkeys(manifest.samples), document_of).items():
        shown = str(source) if is_one_file else prefix + samples[0].path
        files = [
            page
            for sample in sorted(samples, key=lambda sample: id_order(sample.id))
            for page in pages_of(manifest.root, sample, choices)
        ]
        if name == samples[0].id:
            items += [Item(shown, manifest.root, (file,)) for file in {file.id: file for file in files}.values()]
        else:
            items.append(Item(shown, manifest.root, tuple(files), name))
    return items + [Item.failed(failure.path, f"{failure}.") for failure in manifest.failures]


def pages_of(root: Path, sample: Sample, choices: Choices) -> list[Sample]:
    """The sample with the user's choices, once for each page that it stands for."""
    if file_kind(root / sample.path) != "page":
        return [sample]
    hand = choices.hand if sample.hand_number is None else sample.hand_number
    sample = replace(sample, page=sample.page or choices.page, box=sample.box or choices.box, hand_number=hand)
    try:
        pages = 1 if sample.page else count_pages(root / sample.path)
    except UnreadableFile:  # it is named when it is read
        pages = 1
    return [replace(sample, page=number) for number in range(1, pages + 1)] if pages > 1 else [sample]
