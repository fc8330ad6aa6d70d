"""Changing a gallery. Each change is one transaction under a lock, and keeps what is fitted up to date."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from scribal.encoding.vectors import blocks
from scribal.files import replacing
from scribal.methods.base import State
from scribal.progress import progress
from scribal.recognition import calibrating
from scribal.recognition.bundle import Bundle
from scribal.recognition.gallery import database, records
from scribal.recognition.gallery.contents import MOST_FITTED, Gallery
from scribal.recognition.gallery.sketches import sketches_of
from scribal.scoring.backends import Cosine

SAVE_SECONDS = 10  # the most work that a kill can cost
_MOST_UNSAVED = 500  # documents
SMALL = 250  # documents. Up to here everything is fitted anew after each change, which takes about a second
_GROWTH = 1.1  # beyond it, once the gallery has grown by this factor
_GROWTH_WHEN_LARGE = 2  # where the back end sees only a sample anyway, and every sketch must be made again


@contextmanager
def changing(path: Path, bundle: Bundle | None = None, erasing: bool = False) -> Iterator[Gallery]:
    """The gallery, within a transaction. If there is none, `bundle` starts one. An error leaves the file as it was.

    `erasing` then rewrites the file, so that nothing that was deleted lingers in it.
    """
    with database.locked(path):
        if bundle and not path.exists():
            with _drafted(path, _started(path, bundle)) as gallery:
                yield gallery
            return
        gallery = Gallery.load(path)
        if database.format_of(path) == 1:
            with _drafted(path, gallery):
                yield gallery
            return
        with gallery:
            with database.transaction(gallery.connection, writing=True):
                yield gallery
            if erasing:
                gallery.connection.execute("VACUUM")


def _started(path: Path, bundle: Bundle) -> Gallery:
    connection = database.created(":memory:")
    records.put_number_fact(connection, "method", records.insert_method(connection, bundle))
    return Gallery(path, connection)


@contextmanager
def _drafted(path: Path, gallery: Gallery) -> Iterator[Gallery]:
    """A gallery in memory takes the file's place only once it is changed and written whole."""
    with gallery:
        with database.transaction(gallery.connection, writing=True):
            yield gallery
        with replacing(path.resolve(), private=True) as draft, closing(gallery.connection):
            gallery.connection.execute("VACUUM INTO ?", (str(draft),))


def saved_in_batches[Work](arriving: Iterable[Work | None], save: Callable[[list[Work]], None]) -> list[Work]:
    """Saves what has arrived every few seconds, and on Ctrl-C. Gives the last batch, which is not saved yet."""
    batch: list[Work] = []
    last_saved = time.monotonic()
    try:
        for work in arriving:
            if work is not None:
                batch.append(work)
            if len(batch) >= _MOST_UNSAVED or (batch and time.monotonic() - last_saved > SAVE_SECONDS):
                unsaved, batch = batch, []
                save(unsaved)
                last_saved = time.monotonic()
    except KeyboardInterrupt:
        if batch:
            save(batch)
        raise
    return batch


def refit(gallery: Gallery, anew: bool = False, more_follows: bool = False) -> None:
    """Brings the back end, the sketches and the calibration up to date with the documents.

    `anew` is for any change but adding. With `more_follows`, whatever can wait for the last batch does.
    """
    gallery.forget()
    _refit_backend(gallery, anew, more_follows)
    _sketch_new_documents(gallery)
    recalibrate(gallery, anew, more_follows)
    records.put_number_fact(gallery.connection, "unfinished", more_follows)


def is_unfinished(gallery: Gallery) -> bool:
    """Whether an enrolment was stopped before its last `refit`."""
    return bool(records.number_fact(gallery.connection, "unfinished"))


def _refit_backend(gallery: Gallery, anew: bool, more_follows: bool) -> None:
    connection, count = gallery.connection, len(gallery.catalogue.ids)
    fitted_on = records.number_fact(connection, "backend documents")
    provisional = records.number_fact(connection, "backend provisional")
    growth = _GROWTH_WHEN_LARGE if more_follows or fitted_on > 2 * MOST_FITTED else _GROWTH
    if not (anew or count > growth * fitted_on or (provisional and not more_follows)):
        return
    connection.execute("DELETE FROM sketches")
    is_stored = count > SMALL
    records.put_fact(connection, "backend", _saved(gallery.learnt_backend().state()) if is_stored else None)
    records.put_number_fact(connection, "backend documents", count if is_stored else 0)
    records.put_number_fact(connection, "backend provisional", more_follows)


def _sketch_new_documents(gallery: Gallery) -> None:
    if len(gallery.catalogue.ids) <= MOST_FITTED or not isinstance(gallery.method.backend(), Cosine):
        return
    backend = gallery.backend()
    assert isinstance(backend, Cosine)
    query = (
        "SELECT document FROM vectors WHERE method = ? AND document > (SELECT ifnull(max(document), 0) FROM sketches)"
    )
    ids: Sequence[int] = [row[0] for row in gallery.connection.execute(query, (gallery.method_id,))]
    for rows in progress(blocks(len(ids)), "Indexing"):
        sketches = sketches_of(backend, gallery.embeddings_by_id(ids[rows]))
        pairs = zip(ids[rows], map(bytes, sketches), strict=True)
        gallery.connection.executemany("INSERT INTO sketches VALUES (?, ?)", pairs)


def recalibrate(gallery: Gallery, anew: bool = True, more_follows: bool = False) -> None:
    """Readers measure a calibration that is missing, so a stopped enrolment leaves none that is stale."""
    connection, named = gallery.connection, len(gallery.catalogue.named)
    name = f"calibration {calibrating.VERSION}"
    measured_on = records.number_fact(connection, "documents calibrated")
    is_stale = anew or named > measured_on * (1 if named <= SMALL else _GROWTH)
    if not is_stale and records.fact(connection, name) is not None:
        return
    connection.execute("DELETE FROM facts WHERE name GLOB 'calibration *'")
    if not more_follows:
        records.put_fact(connection, name, _saved(gallery.measured_calibration()))
        records.put_number_fact(connection, "documents calibrated", named)


def _saved(arrays: State) -> bytes:
    return save({name: np.array(array, order="C") for name, array in arrays.items()})
