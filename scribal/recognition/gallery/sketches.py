"""Sketches: one bit for each dimension of a whitened vector, by which a large gallery is scanned for a shortlist.

The share of bits in which two sketches differ estimates the angle between their vectors (Charikar's SimHash).
A sketch begins with the size of the writing, since back ends give a bonus for one that agrees.
"""

import sqlite3
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.recognition.gallery.database import Damaged
from scribal.scoring.backends import Cosine

_SHORT, _BITS = 3000, 4096  # short vectors are spread over this many random directions
_ROWS_AT_ONCE = 4096
_SIZE = np.dtype("<f4")


def sketches_of(backend: Cosine, embeddings: Embeddings) -> np.ndarray:
    """(n, bytes) uint8."""
    vectors = backend.project(embeddings)
    if vectors.shape[1] < _SHORT:
        vectors = vectors @ _directions(vectors.shape[1])
    sizes = embeddings.sizes.astype(_SIZE)[:, None].view(np.uint8)
    return np.hstack([sizes, np.packbits(vectors > 0, axis=1)])


def sizes_in(sketches: np.ndarray) -> np.ndarray:
    return sketches[:, : _SIZE.itemsize].copy().view(_SIZE)[:, 0]


@cache
def _directions(dimensions: int) -> np.ndarray:
    # Stored sketches depend on these numbers, and NumPy keeps only `RandomState`'s the same in every release.
    return np.random.RandomState(0).standard_normal((dimensions, _BITS)).astype(np.float32)


@dataclass(frozen=True)
class Sketches:
    ids: np.ndarray  # (n,) of their documents
    rows: np.ndarray  # (n, bytes)

    @classmethod
    def read(cls, connection: sqlite3.Connection) -> Self | None:
        """Call it within a transaction. None if the gallery has none."""
        first = connection.execute("SELECT length(content) FROM sketches LIMIT 1").fetchone()
        if first is None:
            return None
        count = connection.execute("SELECT count(*) FROM documents").fetchone()[0]
        ids, sketches = np.empty(count, np.int64), np.empty((count, first[0]), np.uint8)
        cursor, filled = connection.execute("SELECT document, content FROM sketches"), 0
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            place = slice(filled, filled + len(rows))
            try:
                ids[place] = [row[0] for row in rows]
                sketches[place] = np.frombuffer(b"".join(row[1] for row in rows), np.uint8).reshape(len(rows), -1)
            except (ValueError, TypeError) as error:
                raise Damaged("its sketches differ in length") from error
            filled += len(rows)
        return cls(ids[:filled], sketches[:filled])

    def cosines(self, sketch: np.ndarray) -> np.ndarray:
        """(n,) estimates, to about 0.02, of the cosine between each vector and that of one sketch."""
        import cv2  # small galleries of pen files do without it

        own, others = sketch[None, _SIZE.itemsize :], self.rows[:, _SIZE.itemsize :]
        distances = cv2.batchDistance(others, own, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=1)[0][:, 0]
        return np.cos(distances * np.float32(np.pi / (8 * own.size)), dtype=np.float32)
