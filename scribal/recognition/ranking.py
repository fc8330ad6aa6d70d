"""A gallery's scores for questioned documents. Every score is the back end's own, from the whole vectors.

Up to `MOST_FITTED` documents, all are scored. Beyond that, sketches pick a shortlist for each query.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized

import numpy as np

from scribal.corpora.manifest import evenly
from scribal.encoding.embeddings import Embeddings
from scribal.encoding.vectors import blocks
from scribal.recognition.gallery.contents import MOST_FITTED, Gallery
from scribal.recognition.gallery.records import Entry
from scribal.recognition.gallery.shortlists import MOST_PER_WRITER, SHORTLIST, Scanner
from scribal.scoring.backends import Cosine

_NEIGHBOURS = 4
_QUERIES_AT_ONCE = 256  # they share the reading of their shortlists


def best_writers(gallery: Gallery, queries: Embeddings, top: int, exact: bool = False) -> list[list[tuple[str, float]]]:
    """For each query its `top` best writers, best first. `exact` does without the shortlist, however long it takes."""
    rows_by_writer = gallery.catalogue.rows_by_writer
    scanner = None if exact or len(gallery.catalogue.named) <= SHORTLIST else Scanner.of(gallery)
    if scanner is None:
        writers = gallery.writers
        return [_best(writers, scores, top) for scores in _scores_of(gallery, queries, rows_by_writer)]

    best = []
    for block in blocks(len(queries), _QUERIES_AT_ONCE):
        shortlists = scanner.nearest_writers(queries[block], top)
        columns = {writer: column for column, writer in enumerate(sorted(set().union(*shortlists)))}
        rows = {writer: evenly(rows_by_writer[writer], MOST_PER_WRITER) for writer in columns}
        for shortlist, scores in zip(shortlists, _scores_of(gallery, queries[block], rows), strict=True):
            best.append(_best(shortlist, scores[[columns[writer] for writer in shortlist]], top))
    return best


def _best[Name](names: Sequence[Name], scores: np.ndarray, top: int) -> list[tuple[Name, float]]:
    return [(names[column], float(scores[column])) for column in np.argsort(-scores, kind="stable")[:top]]


def nearest_documents(
    gallery: Gallery, queries: Embeddings, top: int, exact: bool = False
) -> Iterator[list[tuple[Entry, float]]]:
    """For each query its `top` best documents, named or not, best first."""
    scanner = None if exact else Scanner.of(gallery)
    backend = gallery.search_backend()
    for block in blocks(len(queries), _QUERIES_AT_ONCE):
        some, ids, shortlists = queries[block], gallery.catalogue.ids, None
        if scanner:
            shortlists = scanner.nearest_ids(some, top)
            ids = np.unique(np.concatenate(shortlists))
        scores = np.hstack(
            [backend.pair_scores(some, gallery.embeddings_by_id(ids[rows])) for rows in blocks(len(ids))]
        )
        for row, own in enumerate(scores):
            columns = np.searchsorted(ids, shortlists[row]) if shortlists else np.arange(len(ids))
            best = dict(_best(ids[columns].tolist(), own[columns], top))
            yield [(entry, best[entry.id]) for entry in gallery.entries(best)]


def nearest_writers(gallery: Gallery, queries: Embeddings) -> set[str]:
    """A few for each query. In a large gallery the sketches alone decide, which is quick and rough."""
    scanner = Scanner.of(gallery)
    if scanner is None:
        return {writer for best in best_writers(gallery, queries, _NEIGHBOURS) for writer, _ in best}
    return {writer for shortlist in scanner.nearest_writers(queries, 1) for writer in shortlist[:_NEIGHBOURS]}


def _scores_of(gallery: Gallery, queries: Embeddings, rows_by_writer: Mapping[str, Sequence[int]]) -> np.ndarray:
    """(queries, writers), from these rows of the catalogue."""
    catalogue = gallery.catalogue

    def documents_of(writers: Iterable[str]) -> tuple[Embeddings, list[str]]:
        rows = [row for writer in writers for row in rows_by_writer[writer]]
        return gallery.embeddings_by_id(catalogue.ids[rows]), [catalogue.owners[row] for row in rows]

    if not isinstance(gallery.method.backend(), Cosine):
        return gallery.method.backend().fit(*documents_of(rows_by_writer)).scores(queries)
    # A cosine scores each writer by their own documents alone, so they need not all be in memory at once.
    groups = writers_in_groups(rows_by_writer)
    return np.hstack([gallery.backend().enroll(*documents_of(writers)).scores(queries) for writers in groups])


def writers_in_groups(documents: Mapping[str, Sized]) -> list[list[str]]:
    """The writers in their order, in groups whose documents fit in memory."""
    groups: list[list[str]] = [[]]
    count = 0
    for writer, own in documents.items():
        if count > MOST_FITTED:
            groups.append([])
            count = 0
        groups[-1].append(writer)
        count += len(own)
    return groups
