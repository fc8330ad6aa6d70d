"""`inspect`: what a gallery holds, or what is read from a page or pen file."""

from pathlib import Path

from scribal.corpora.manifest import id_order
from scribal.errors import ScribalError
from scribal.formats import is_manifest, read_ink
from scribal.formats.image import count_pages, read_page
from scribal.recognition.gallery import database
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.sources import Answer, file_kind
from scribal.reports.wording import title_of


def inspect(path: Path) -> Answer:
    if database.is_gallery(path):
        return _gallery(path)
    if is_manifest(path):
        raise ScribalError(f"{path} is a table, not a pen recording. Inspect one of the files that it lists.")
    if file_kind(path) == "pen":
        ink = read_ink(path)
        return {"kind": "pen", "strokes": int(ink.starts_stroke.sum()), "points": len(ink.xy)}
    height, width = read_page(path, 1).shape
    return {"kind": "page", "width": width, "height": height, "pages": count_pages(path)}


def _gallery(path: Path) -> Answer:
    with Gallery.load(path) as gallery:
        labels: dict[str, list[Answer]] = {}
        for entry in gallery.all_entries():
            labels.setdefault(entry.writer, []).append(entry.label)
        spec = gallery.method.spec
        unnamed = _listed(labels.pop("", []))
        return {
            "kind": "gallery",
            "format": database.format_of(path),
            "holds": gallery.kind,
            "method": {"name": spec.name, "version": spec.version},
            "writers": [{"writer": writer} | _listed(own) for writer, own in labels.items()],
            "unnamed": unnamed,
            "not_compared": [entry.label for entry in gallery.without_vector()],
        }


def _listed(labels: list[Answer]) -> Answer:
    """`paths` has one for each document, so a file of three pages is there three times."""
    labels.sort(key=lambda label: id_order(title_of(label)))
    return {"documents": len(labels), "paths": [label["path"] for label in labels], "labels": labels}
