"""The one way from a manifest's rows to documents, for experiments and for the `scribal` command alike."""

from collections.abc import Sequence
from pathlib import Path

from scribal.corpora.document import Document, Part
from scribal.corpora.manifest import Sample
from scribal.errors import UnreadableFile
from scribal.formats import Kind, kind_of, read_ink
from scribal.formats.image import read_page

_KIND_NAMES = {"pen": "pen files", "page": "pages"}


def load_part(root: Path, sample: Sample, kind: Kind, y_up: bool = False) -> Part:
    """One pen file or page, cut to the sample's box if it has one. Raises `UnreadableFile`. `y_up` is for pen CSV."""
    path = root / sample.path
    if (found := kind_of(path)) and found != kind:
        wanted, given = _KIND_NAMES[kind], _KIND_NAMES[found]
        raise UnreadableFile(path, f"{given} cannot be compared with {wanted}; keep each kind apart")
    if kind == "pen":
        return read_ink(path, y_up)
    page = read_page(path, sample.page)
    if not (sample.box or sample.printed):
        return page
    from scribal.corpora.forms import handwritten_part  # pen files do without OpenCV, which is slow to import

    return handwritten_part(page, sample, path)


def as_document(files: Sequence[Sample], parts: Sequence[Part]) -> Document:
    """The document that these rows make, once their parts are loaded."""
    writer = next((file.writer for file in files if file.writer), "")
    return Document(parts, id=files[0].document, writer=writer, sheet=files[0].document, hand=files[0].hand_number)
