"""What `enroll` points out: documents unlike the rest of their writer's, and two names for one hand."""

from collections.abc import Sequence

import numpy as np

from scribal.corpora.manifest import evenly
from scribal.recognition.gallery.changes import SMALL
from scribal.recognition.gallery.contents import MOST_FITTED, Gallery
from scribal.recognition.gallery.records import Entry
from scribal.recognition.ranking import nearest_writers, writers_in_groups
from scribal.recognition.sources import Answer
from scribal.scoring.backends import Cosine, WhitenedCosine
from scribal.scoring.label_noise import mismatched_documents, twin_writers

_PER_WRITER = 20  # earlier documents that a new one is compared with
_BYSTANDERS = 12  # writers who show how alike one writer's documents usually are
_MOST_LOOKED_UP = 20  # new documents whose nearest writers are sought


def doubts_about(gallery: Gallery, new: Sequence[Entry]) -> Answer:
    """In a small gallery all writers are checked, and in a larger one those of the `new` entries."""
    mismatched, twins = [], set()
    for entries, checked in _groups(gallery, [entry for entry in new if entry.writer]):
        writers = np.array([entry.writer for entry in entries])
        if len(set(writers)) < 2:
            continue
        known, backend = gallery.embeddings(entries), gallery.backend()
        cosine = backend if isinstance(backend, Cosine) else WhitenedCosine().learn(known, writers)
        odd = mismatched_documents(cosine.project(known), writers) & np.isin(writers, checked)
        mismatched += [entries[row].label | {"writer": entries[row].writer} for row in np.flatnonzero(odd)]
        pairs = twin_writers(gallery.method.backend, known, writers)
        twins |= {tuple(sorted(pair)) for pair in pairs if set(pair).intersection(checked)}
    return {"mismatched": mismatched, "same_hand": [list(pair) for pair in sorted(twins)]}


def _groups(gallery: Gallery, new: Sequence[Entry]) -> list[tuple[list[Entry], list[str]]]:
    """Sets of documents that fit in memory, each with the writers who are checked in it."""
    catalogue = gallery.catalogue
    if len(catalogue.named) <= SMALL:
        return [(gallery.entries(catalogue.ids[list(catalogue.named)]), gallery.writers)]
    if not new:
        return []
    others = set(evenly(gallery.writers, _BYSTANDERS))
    if len(new) <= _MOST_LOOKED_UP:
        others |= nearest_writers(gallery, gallery.embeddings(new))
    new_ids: dict[str, list[int]] = {}
    for entry in new:
        new_ids.setdefault(entry.writer, []).append(entry.id)

    def ids_of(writer: str) -> set[int]:
        earlier = catalogue.ids[evenly(catalogue.rows_by_writer[writer], _PER_WRITER)].tolist()
        return {*earlier, *evenly(new_ids.get(writer, []), MOST_FITTED)}

    ids = {writer: ids_of(writer) for writer in {*new_ids, *others}}
    groups = []
    for checked in writers_in_groups({writer: ids[writer] for writer in new_ids}):
        together = {number for writer in {*checked, *others} for number in ids[writer]}
        groups.append((gallery.entries(sorted(together)), checked))
    return groups
