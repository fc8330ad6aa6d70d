"""Which of a large gallery's documents and writers are worth scoring for a query, by rough scores from the sketches."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.gallery.database import transaction
from scribal.recognition.gallery.sketches import Sketches, sizes_in, sketches_of
from scribal.scoring.backends import SIZE_BONUS, Cosine, size_likeness

# `python -m benchmarks.speed --rows scale` measures how often the best is on the shortlist.
SHORTLIST = 200  # documents
# It grows where no rough score stands out, as for a stranger: to this share of the gallery, within these bounds.
_LONG_SHARE, _LONG_BOUNDS = 1 / 60, (600, 1600)
_ROUGHNESS = 0.12  # how far a rough score may lie below the best and still come first
_FEWEST_WRITERS = 10  # however many documents each has
MOST_PER_WRITER = 40  # an even sample of their documents stands for a writer who has more
_AGREEMENT = 0.45  # the usual cosine between two documents of one writer


@dataclass(frozen=True)
class Scanner:
    gallery: Gallery
    backend: Cosine
    sketches: Sketches
    places: np.ndarray  # of each of the catalogue's documents among the sketches

    @classmethod
    def of(cls, gallery: Gallery) -> Self | None:
        """None if the gallery has no sketches."""
        with transaction(gallery.connection):
            sketches = Sketches.read(gallery.connection)
            if sketches is None or not isinstance(backend := gallery.backend(), Cosine):
                return None
        places = np.searchsorted(sketches.ids, gallery.catalogue.ids).clip(0, len(sketches.ids) - 1)
        return cls(gallery, backend, sketches, places)

    def nearest_ids(self, queries: Embeddings, top: int) -> list[np.ndarray]:
        """For each query, the ids of the documents that may be among its `top` best."""
        shortlists = []
        for cosines, bonuses in self._estimates(queries):
            rows = _shortlisted(cosines + bonuses, np.ones(len(cosines), int), SHORTLIST + 2 * top)
            shortlists.append(self.gallery.catalogue.ids[rows])
        return shortlists

    def nearest_writers(self, queries: Embeddings, top: int) -> list[list[str]]:
        """For each query, the writers who may be among its `top` best, the likeliest first."""
        writers, ranges = self.gallery.writers, self.gallery.catalogue.rows_by_writer.values()
        starts, counts = np.array([(rows.start, len(rows)) for rows in ranges]).T
        lengths = np.sqrt(counts + counts * (counts - 1) * _AGREEMENT)  # of the sum of each writer's unit vectors
        shortlists = []
        for cosines, bonuses in self._estimates(queries):
            scores = np.add.reduceat(cosines, starts) / lengths + np.maximum.reduceat(bonuses, starts)
            columns = _shortlisted(scores, counts.clip(max=MOST_PER_WRITER), max(_FEWEST_WRITERS, 2 * top))
            shortlists.append([writers[column] for column in columns])
        return shortlists

    def _estimates(self, queries: Embeddings) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each query, its cosine with each of the catalogue's documents, and their bonus for size."""
        for row, sketch in enumerate(sketches_of(self.backend, queries)):
            likeness = size_likeness(queries[row : row + 1], self._sizes)[0]
            yield self.sketches.cosines(sketch)[self.places], SIZE_BONUS * likeness

    @cached_property
    def _sizes(self) -> Embeddings:
        """Embeddings that hold nothing else."""
        sizes = sizes_in(self.sketches.rows)[self.places]
        return Embeddings(np.empty((len(sizes), 0), np.float32), sizes, sizes, sizes)


def _shortlisted(scores: np.ndarray, documents: np.ndarray, fewest: int) -> np.ndarray:
    """The places of the best scores, best first. `documents` is how many each stands for."""
    order = np.argsort(-scores, kind="stable")
    before = np.cumsum(documents[order]) - documents[order]
    is_close = scores[order] > scores[order[0]] - _ROUGHNESS
    longest = np.clip(_LONG_SHARE * documents.sum(), *_LONG_BOUNDS)
    count = np.count_nonzero((before < SHORTLIST) | (is_close & (before < longest)))
    return order[: max(int(count), fewest)]
