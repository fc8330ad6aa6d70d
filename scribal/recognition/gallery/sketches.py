"""Sketches: one bit for each dimension of a whitened vector, by which a large gallery is scanned for a shortlist.

The share of bits in which two sketches differ estimates the angle between their vectors (Charikar's SimHash).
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


def sketches_of(backend: Cosine, embeddings: Embeddings) -> np.ndarray:
    """(n, bytes) uint8."""
    vectors = backend.project(embeddings)
    if vectors.shape[1] < _SHORT:
        vectors = vectors @ _directions(vectors.shape[1])
    return np.packbits(vectors > 0, axis=1)


@cache
def _directions(dimensions: int) -> np.ndarray:
    # Stored sketches depend on these numbers, and NumPy keeps only `RandomState`'s the same in every release.
    return np.random.RandomState(0).standard_normal((dimensions, _BITS)).astype(np.float32)


@dataclass(frozen=True)
class Sketches:
    ids: np.ndarray  # (n,) of their documents
    bits: np.ndarray  # (n, bytes)

    @classmethod
    def read(cls, connection: sqlite3.Connection) -> Self | None:
        """Call it within a transaction. None if the gallery has none."""
        first = connection.execute("SELECT length(content) FROM sketches LIMIT 1").fetchone()
        if first is None:
            return None
        count = connection.execute("SELECT count(*) FROM documents").fetchone()[0]
        ids, bits = np.empty(count, np.int64), np.empty((count, first[0]), np.uint8)
        cursor, filled = connection.execute("SELECT document, content FROM sketches"), 0
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            place = slice(filled, filled + len(rows))
            try:
                ids[place] = [row[0] for row in rows]
                bits[place] = np.frombuffer(b"".join(row[1] for row in rows), np.uint8).reshape(len(rows), -1)
            except (ValueError, TypeError) as error:
                raise Damaged("its sketches differ in length") from error
            filled += len(rows)
        return cls(ids[:filled], bits[:filled])

    def distances(self, sketch: np.ndarray) -> np.ndarray:
        """(n,) Hamming distances from one sketch."""
        import cv2  # small galleries of pen files do without it

        return cv2.batchDistance(self.bits, sketch[None], cv2.CV_32S, normType=cv2.NORM_HAMMING, K=1)[0][:, 0]
