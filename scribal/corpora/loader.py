"""The one way from a manifest's rows to documents, for experiments and for the `scribal` command alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scribal.corpora.document import Box, Document, Part
from scribal.corpora.manifest import Sample
from scribal.errors import UnreadableFile
from scribal.formats import SUFFIXES, Kind, kind_of, kind_of_sample, read_ink
from scribal.formats.image import read_page, viewer_scale

_KIND_NAMES = {"pen": "pen files", "page": "pages"}


def load_part(root: Path, sample: Sample, kind: Kind, y_up: bool = False) -> Part:
    """One pen file or page, cut to the sample's box if it has one. Raises `UnreadableFile`. `y_up` is for pen CSV."""
    path = root / sample.path
    found = kind_of_sample(path) or kind_of(path)
    if found is None and path.is_file():
        raise UnreadableFile(path, f"not a kind of file that can be read; those end in {', '.join(SUFFIXES[kind])}")
    if found and found != kind:
        wanted, given = _KIND_NAMES[kind], _KIND_NAMES[found]
        raise UnreadableFile(path, f"{given} cannot be compared with {wanted}; keep each kind apart")
    return read_ink(path, y_up) if kind == "pen" else load_page(root, sample)


def load_page(root: Path, sample: Sample, colour: bool = False) -> np.ndarray:
    path = root / sample.path
    page = read_page(path, sample.page, colour)
    if not (sample.box or sample.printed):
        return page
    from scribal.corpora.forms import handwritten_part  # pen files do without OpenCV, which is slow to import

    return handwritten_part(page, sample, path)


def as_document(files: Sequence[Sample], parts: Sequence[Part]) -> Document:
    """The document that these rows make, once their parts are loaded."""
    writer = next((file.writer for file in files if file.writer), "")
    return Document(parts, id=files[0].document, writer=writer, sheet=files[0].document, hand=files[0].hand_number)


@dataclass(frozen=True)
class Placement:
    """Where a loaded page lies in its file, as a viewer shows it. They differ for a picked box, and for a fax."""

    left: float = 0
    top: float = 0
    x_scale: float = 1
    y_scale: float = 1

    @classmethod
    def of(cls, root: Path, sample: Sample) -> Placement:
        left, top = sample.box[:2] if sample.box else (0, 0)
        return cls(left, top, *viewer_scale(root / sample.path, sample.page))

    def in_source(self, box: Box | Sequence[float]) -> list[int]:
        x, y, width, height = box
        left, top = self.left + x * self.x_scale, self.top + y * self.y_scale
        return [round(left), round(top), round(width * self.x_scale), round(height * self.y_scale)]

    def in_page(self, box: Box) -> Box:
        x, y, width, height = box
        left, top = (x - self.left) / self.x_scale, (y - self.top) / self.y_scale
        return left, top, width / self.x_scale, height / self.y_scale
