"""Everything that the `scribal` commands do, for Python. Each method returns what its command's `--json` prints."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.errors import ScribalError
from scribal.recognition.bundle import bundle_files
from scribal.recognition.enrolment import add_documents, remove_writer
from scribal.recognition.gallery import Gallery, method_of
from scribal.recognition.reading import Reader, Reading, commonest_kind
from scribal.recognition.sources import Document, documents_in, documents_in_all
from scribal.scoring.backends import Backend
from scribal.scoring.calibration import DEFAULT_FALSE_ACCEPT_RATE

Source = Path | str
Answer = dict[str, Any]
_DECISIVE = 1.0  # a likelihood ratio of ten to one


class Examiner:
    """`model` is a bundle folder; a gallery remembers the one it was made with. `y_up` is for pen CSV."""

    def __init__(self, gallery: Source | None = None, model: Source | None = None, y_up: bool = False) -> None:
        self.gallery, self.model, self.y_up = gallery, model, y_up

    def enroll(self, source: Source, split: str | None = None, writer: str | None = None) -> Answer:
        documents, path = documents_in(source, split, labelled=not writer), self._path()
        if not writer and not any(document.writer for document in documents):
            raise ScribalError(
                f"{source} names no writers. Give one folder per writer, a 'writer' column, or --writer."
            )
        gallery, model = Gallery.load(path) if path.exists() else None, self._bundle()
        if gallery and self.model and model != gallery.model:
            raise ScribalError(f"{path} was not made with {self.model}. Leave out --model, or start another gallery.")
        model = gallery.model if gallery else model
        reader = self._reader(model, gallery, documents)
        return add_documents(path, reader.kind, model, reader.read_all(documents, previews=True), writer)

    def remove(self, writer: str) -> Answer:
        return remove_writer(self._path(), writer)

    def identify(
        self, *sources: Source, split: str | None = None, false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE,
        top: int = 5, report: Source | None = None,
    ) -> list[Answer]:  # fmt: skip
        gallery = Gallery.load(self._path())
        if len(writers := gallery.writers) < 2:
            raise ScribalError(
                f"{self.gallery} has fewer than two writers, so there is nothing to tell apart. Enroll more."
            )
        threshold, measured = gallery.calibration.threshold(false_accept_rate, len(writers))
        documents = documents_in_all(sources, split)
        reader = self._reader(gallery.model, gallery, documents)
        scorer = reader.model.backend().fit(gallery.hands, gallery.owners)
        readings = reader.read_all(documents)
        answers: list[Answer] = [reading.label() | {"writer": None, "candidates": []} for reading in readings]
        if rows := [row for row, reading in enumerate(readings) if reading.description]:
            for row, scores in zip(rows, scorer.scores(_hands(readings)), strict=True):
                ranked = [
                    {"writer": writers[i], "score": round(float(scores[i]), 4)}
                    for i in np.argsort(-scores)[: max(1, top)]
                ]
                answers[row] |= {
                    "writer": ranked[0]["writer"] if scores.max() > threshold else None,
                    "candidates": ranked,
                    "threshold": round(threshold, 4),
                    "false_accept_rate": false_accept_rate if measured else None,
                }
        if report:
            from scribal.reports.casework import write_identification_report

            write_identification_report(Path(report), self._path(), gallery, reader, scorer, readings, answers)
        return answers

    def verify(self, first: Source, second: Source, report: Source | None = None) -> Answer:
        gallery, documents = Gallery.load(self._path()), [_only_document(source) for source in (first, second)]
        reader = self._reader(gallery.model, gallery, documents)
        readings = reader.read_all(documents)
        if errors := [error for reading in readings if not reading.too_little_ink for error in reading.errors]:
            raise ScribalError("\n".join(errors))
        # The calibration is for writing that the scorer has not seen, so enrolled copies and their writers step aside.
        seen = {entry.writer for entry in gallery.entries if entry.content in (r.content for r in readings)}
        others = ~np.isin(gallery.owners, list(seen))
        scorer = (
            reader.model.backend().fit(gallery.hands[others], gallery.owners[others])
            if len(gallery.writers) - len(seen) > 1
            else None
        )
        answer = _verdict(readings, scorer, gallery)
        if report:
            from scribal.reports.casework import write_verification_report

            write_verification_report(Path(report), self._path(), gallery, reader, scorer, readings, answer)
        return answer

    def cluster(self, source: Source, split: str | None = None) -> list[Answer]:
        from scribal.scoring.clustering import MOST_DOCUMENTS, cluster_hands

        if len(documents := documents_in(source, split)) > MOST_DOCUMENTS:
            raise ScribalError(f"{source} is over the limit of {MOST_DOCUMENTS:,} documents. Cluster it in parts.")
        reader = self._reader(self._bundle(), None, documents)
        readings = reader.read_all(documents)
        numbers = iter(
            cluster_hands(_hands(readings), reader.model.backend()).tolist()
            if any(r.description for r in readings)
            else ()
        )
        return [reading.label() | {"cluster": next(numbers) if reading.description else None} for reading in readings]

    def embed(self, source: Source, split: str | None = None) -> list[Answer]:
        """Each document's label and `vector`, before any gallery's whitening; None where it could not be read."""
        documents = documents_in(source, split)
        readings = self._reader(self._bundle(), None, documents).read_all(documents)
        return [r.label() | {"vector": r.description.vectors[0] if r.description else None} for r in readings]

    def _path(self) -> Path:
        if self.gallery is None:
            raise ScribalError("This needs a gallery: Examiner('writers.gallery').")
        return Path(self.gallery).expanduser()

    def _bundle(self) -> tuple[bytes, bytes] | None:
        if self.model is None:
            return None
        return bundle_files(self.model)

    def _reader(
        self, bundle: tuple[bytes, bytes] | None, gallery: Gallery | None, documents: Sequence[Document]
    ) -> Reader:
        model = method_of(gallery.kind if gallery else commonest_kind(documents), bundle)
        return Reader(model.kind, model, self.y_up)


def _hands(readings: Sequence[Reading]) -> Embeddings:
    return Embeddings.joined([reading.description for reading in readings if reading.description])


def _only_document(source: Source) -> Document:
    first, *rest = documents_in(source)
    if rest:
        raise ScribalError(
            f"{source} holds {1 + len(rest)} documents or pages. Give one, or a manifest that makes them one document."
        )
    return first


def _verdict(readings: Sequence[Reading], scorer: Backend | None, gallery: Gallery) -> Answer:
    answer: Answer = {"score": None, "log10_lr": None, "decision": "inconclusive"}
    if errors := [error for reading in readings for error in reading.errors]:
        return answer | {"reason": " ".join(errors)}
    if scorer:
        hands = _hands(readings)
        answer["score"] = round(float(scorer.pair_scores(hands[:1], hands[1:])[0, 0]), 4)
    if readings[0].content == readings[1].content:
        return answer | {"reason": "The two are the same piece of writing, which says nothing about writers."}
    if not scorer or (ratio := gallery.calibration.log10_ratio(answer["score"])) is None:
        return answer | {"reason": gallery.calibration.shortfall(len(gallery.writers))}
    decision = "same" if ratio >= _DECISIVE else "different" if ratio <= -_DECISIVE else "inconclusive"
    return answer | {"log10_lr": round(ratio, 3), "decision": decision}
