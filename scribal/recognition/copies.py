"""Whether two documents are one piece of writing: saved again, rescaled, turned, photographed or cropped."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from scribal.corpora.document import Document
from scribal.encoding.features import LocalFeatures
from scribal.encoding.matching import is_copy
from scribal.methods import registry
from scribal.methods.base import Method
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.gallery.records import Entry
from scribal.recognition.reading import Reader, Reading
from scribal.scoring.backends import separation

# Laying two documents over each other takes longer than reading one. So `identify` does it only for those that differ
# by less than two texts in one hand mostly do.
SUSPICIOUS_SEPARATION = 0.9
_REMEMBERED = 8  # enrolled documents, whose features take a few megabytes each


def letter_shapes(_: Method, document: Document) -> LocalFeatures:
    """The default method's local features, whichever method scores. An `Extra` for a `Reader`."""
    return registry.ready_method(registry.DEFAULTS[document.kind]).features_of([document])[0]


class Originals:
    """Finds the enrolled documents of which questioned ones are copies."""

    def __init__(self, gallery: Gallery, reader: Reader) -> None:
        self.gallery, self.reader = gallery, reader
        self._shapes_by_id = lru_cache(_REMEMBERED)(self._read_shapes)

    def shapes_of(self, entry: Entry) -> LocalFeatures | None:
        """None for a document from a gallery of format 1, which did not keep its writing."""
        return self._shapes_by_id(entry.id)

    def suspected_of(self, reading: Reading, entries: Sequence[Entry]) -> Entry | None:
        """A quick search, which can miss a small crop."""
        if twin := self.gallery.enrolled_copy(reading):
            return twin
        assert reading.embedding is not None
        separations = separation(reading.embedding, self.gallery.embeddings(entries))[0]
        if separations.min() > SUSPICIOUS_SEPARATION:
            return None
        shapes = letter_shapes(self.reader.method, self.reader.load(reading.item))
        return self.among(shapes, [entries[int(np.argmin(separations))]])

    def among(self, shapes: LocalFeatures, entries: Sequence[Entry]) -> Entry | None:
        for entry in entries:
            if (enrolled := self.shapes_of(entry)) is not None and is_copy(shapes, enrolled):
                return entry
        return None

    def _read_shapes(self, number: int) -> LocalFeatures | None:
        document = self.gallery.document(self.gallery.entries([number])[0])
        return None if document is None else letter_shapes(self.reader.method, document)
