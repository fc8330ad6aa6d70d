"""What a SOURCE holds: one document for each manifest document, other file, or page of a multi-page file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scribal.corpora.document import Part
from scribal.corpora.manifest import Sample, grouped, id_order, read_manifest, standard_label
from scribal.errors import ScribalError, UnreadableFile
from scribal.formats import SUFFIXES, Kind, is_manifest, kind_of, read_ink
from scribal.formats.image import count_pages, read_page


@dataclass(frozen=True)
class Document:
    path: str  # as the user gave it
    root: Path
    files: tuple[Sample, ...]
    name: str | None = None  # the manifest's id for it
    page: int | None = None
    problem: str | None = None  # why its source could not be listed

    @property
    def writer(self) -> str:
        return next((file.writer for file in self.files if file.writer), "")

    def label(self) -> dict[str, str | int]:
        extras = {"document": self.name, "page": self.page}
        return {"path": self.path} | {key: value for key, value in extras.items() if value is not None}

    def read(self, file: Sample, y_up: bool) -> Iterator[Part]:
        path = self.root / file.path
        if kind_of(path) == "pen":
            yield read_ink(path, y_up)
            return
        if kind_of(path) is None:
            endings = ", ".join(suffix for suffixes in SUFFIXES.values() for suffix in suffixes)
            raise UnreadableFile(path, f"not a kind of file that can be read; those end in {endings}")
        for number in [self.page] if self.page else range(1, count_pages(path) + 1):
            page = read_page(path, number)
            if file.box or file.printed:
                from scribal.corpora.forms import handwritten_part

                page = handwritten_part(page, file, path)
            yield page


def documents_in(source: Path | str, split: str | None = None, labelled: bool = False) -> list[Document]:
    """`labelled` asks a folder for its writers, and then its documents follow its layout."""
    path = Path(source).expanduser()
    if is_manifest(path):
        manifest = read_manifest(path)
        samples = manifest.samples if split is None else manifest.split(standard_label("split", split) or split)
        if not samples:
            raise ScribalError(f"{source} has no rows" + (f" with split '{split}'. Check --split." if split else "."))
        return _grouped(manifest.root, samples, prefix="")
    if split is not None:
        raise ScribalError(f"{source} is not a manifest, so it has no split '{split}'. Leave out --split.")
    if not path.is_dir():
        return _by_page(Document(str(source), path.parent, (Sample(path.name),)))
    samples = [sample for kind in SUFFIXES for sample in _folder_samples(path, kind, labelled)]
    if not samples:
        raise ScribalError(f"{source} holds no pages or pen files. Give a folder that has some.")
    return _grouped(path, sorted(samples, key=lambda s: id_order(s.path)), prefix=f"{str(source).rstrip('/')}/")


def documents_in_all(sources: Sequence[Path | str], split: str | None) -> list[Document]:
    """Among several sources, a bad one becomes a document with a `problem`, and the rest go on."""
    found = []
    for source in sources:
        try:
            found += documents_in(source, split)
        except ScribalError as error:
            if len(sources) == 1:
                raise
            found.append(Document(str(source), Path(), (), problem=str(error)))
    return found


def _folder_samples(folder: Path, kind: Kind, labelled: bool) -> list[Sample]:
    from scribal.corpora.layouts import LAYOUTS, read_layout, recognise
    from scribal.corpora.layouts.listing import Listing

    listing = Listing.of(folder, kind)
    layout = recognise(listing)
    if not LAYOUTS[layout].telltale and any("/" in path for path in listing.samples):
        layout = "writers"  # even if there is just one, as when a writer is added
    asked = listing.samples and (labelled or kind == "page")  # only forms have anything to say without labels
    known = {sample.path: sample for sample in read_layout(listing, layout).samples} if asked else {}
    samples = [known.get(path, Sample(path)) for path in listing.samples]
    return samples if labelled else [replace(sample, writer="", document="") for sample in samples]


def _grouped(root: Path, samples: list[Sample], prefix: str) -> list[Document]:
    """Writers may number their documents alike, so an id joins files only within one writer."""
    writers = {name: {s.writer for s in files} - {""} for name, files in grouped(samples, lambda s: s.document).items()}
    groups = grouped(dict.fromkeys(samples), lambda s: (s.document, s.writer if len(writers[s.document]) > 1 else ""))
    found = []
    for (name, _), files in groups.items():
        document = Document(prefix + files[0].path, root, tuple(sorted(files, key=lambda s: id_order(s.path))))
        found += _by_page(document) if name == files[0].path else [replace(document, name=name)]
    return found


def _by_page(document: Document) -> list[Document]:
    path = document.root / document.files[0].path
    try:
        pages = count_pages(path) if path.suffix.lower() in (".tif", ".tiff", ".pdf") else 1
    except UnreadableFile:  # it is named when it is read
        pages = 1
    return [replace(document, page=number) for number in range(1, pages + 1)] if pages > 1 else [document]
