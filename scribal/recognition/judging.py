"""The `Judge` for a gallery, and the documents that stand for one of its writers."""

from collections.abc import Collection

from scribal.corpora.manifest import evenly
from scribal.methods.base import Method
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.gallery.database import Damaged
from scribal.recognition.gallery.records import Entry
from scribal.scoring.calibration import Calibration
from scribal.scoring.verdicts import Judge, Population

_MOST_PER_WRITER = 40  # documents; an even sample stands for a writer who has more


def judge_of(method: Method, gallery: Gallery | None, set_aside: Collection[str] = ()) -> Judge:
    """Calibration holds for writing that the back end has not seen, so the writers in question can be `set_aside`."""
    if gallery is None or not gallery.writers:
        return Judge(method.backend, method.name)
    try:
        calibration = Calibration.from_arrays(gallery.calibration)
    except (LookupError, ValueError, TypeError) as error:
        raise Damaged("its calibration cannot be read") from error
    if not set_aside:
        return Judge(method.backend, method.name, Population(gallery.backend(), calibration, len(gallery.writers)))
    others = [entry for entry in gallery.population() if entry.writer not in set_aside]
    writers = [entry.writer for entry in others]
    if len(set(writers)) < 2:
        return Judge(method.backend, method.name)
    backend = method.backend().learn(gallery.embeddings(others), writers)
    return Judge(method.backend, method.name, Population(backend, calibration, len(gallery.writers)))


def samples_of(gallery: Gallery, writer: str) -> list[Entry]:
    rows = evenly(gallery.catalogue.rows_by_writer.get(writer, range(0)), _MOST_PER_WRITER)
    return gallery.entries(gallery.catalogue.ids[list(rows)])
