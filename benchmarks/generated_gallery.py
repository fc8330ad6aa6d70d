"""Large galleries of generated vectors, for timing and for checking the shortlist. They say nothing of accuracy."""

import sys
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from scribal import cli
from scribal.corpora.document import Document
from scribal.encoding.embeddings import Embeddings
from scribal.encoding.vectors import blocks, unit
from scribal.files import digest
from scribal.recognition.bundle import Bundle
from scribal.recognition.copies import Originals
from scribal.recognition.gallery import handwriting, records
from scribal.recognition.gallery.changes import changing, refit
from scribal.recognition.gallery.records import Entry, Record
from scribal.recognition.reading import Reader, Reading
from scribal.recognition.sources import Item
from scribal.recognition.workspace import Workspace

_TRAITS = 600  # directions in which hands differ, ever more weakly
_SPREAD = 0.3  # of writers around the one real vector
_WITHIN_WRITER = 0.9  # how a writer's documents vary, relative to writers


class Population:
    """Writers whose vectors lie around one real document's, with sizes and noises as pages have them."""

    def __init__(self, example: Embeddings, writers: int) -> None:
        self.example, self.rng = example, np.random.default_rng(0)
        strengths = unit(1 / np.sqrt(np.arange(_TRAITS, dtype=np.float32) + 10))
        directions = unit(self.rng.standard_normal((_TRAITS, example.vectors.shape[1]), np.float32))
        self.traits = _SPREAD * strengths[:, None] * directions
        self.hands = self.rng.standard_normal((writers, _TRAITS), np.float32)
        self.sizes = 17 * self.rng.lognormal(0, 0.2, writers)

    def documents(self, writers: np.ndarray) -> Embeddings:
        """A new one by each of these writers."""
        count = len(writers)
        spreads = _WITHIN_WRITER * self.rng.lognormal(0, 0.2, (count, 1)).astype(np.float32)
        hands = self.hands[writers] + spreads * self.rng.standard_normal((count, _TRAITS), np.float32)
        return Embeddings(
            vectors=unit(self.example.vectors + hands @ self.traits),
            sizes=(self.sizes[writers] * self.rng.lognormal(0, 0.05, count)).astype(np.float32),
            noises=np.square(_SPREAD * spreads[:, 0]) / 2,
            amounts=np.full(count, self.example.amounts[0]),
        )


def write_gallery(path: Path, bundle: Bundle, population: Population, writers: np.ndarray, writing: Document) -> None:
    """A document by each of `writers`, all with the same `writing` for a picture."""
    kept = handwriting.packed(writing, np.nan)
    for block in blocks(len(writers), 2000):
        embeddings = population.documents(writers[block])
        with changing(path, bundle) as gallery:
            for row, writer in enumerate(writers[block]):
                name = f"{block.start + row:016x}"
                entry = Entry(
                    f"writer {writer}", name, {"path": f"{name}.png"}, name, [name], {f"{name}.png": name * 4}
                )
                record = Record(entry, embeddings[row : row + 1], kept, keys=[name])
                records.insert_record(gallery.connection, record, gallery.method_id)
    with changing(path) as gallery:
        refit(gallery, anew=True)


def main(example: Path, writers: int, arguments: Sequence[str]) -> int:
    """Runs a `scribal` command on `<writer's number>/<any file>`, each of which reads as a new page like `example`."""
    workspace = Workspace()
    (item,) = workspace.items(example)
    real = replace(workspace.reader([item]), keeps_handwriting=True).read(item)
    assert real.embedding is not None
    population, lock = Population(real.embedding, writers), threading.Lock()

    def read(reader: Reader, item: Item, _extra: object = None) -> Reading:
        with lock:
            embedding = population.documents(np.array([int(Path(item.path).parent.name)]))
        name = digest(item.path)
        reading = Reading(item, embedding, digest=name, part_digests=[name], keys=[name], files=list(item.files))
        reading.hashes = {item.files[0].path: name * 4}
        if reader.keeps_handwriting and real.handwriting:
            reading.handwriting = bytes(bytearray(real.handwriting))  # a copy of its own, as a real page would have
        return reading

    # The files are empty, so none can be laid over an enrolled page to see whether it is a copy.
    with patch.object(Reader, "read", read), patch.object(Originals, "suspected_of", return_value=None):
        return cli.main(arguments)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]))
