"""`verify`: whether one person wrote two documents."""

from collections.abc import Sequence
from pathlib import Path

from scribal.errors import ScribalError
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.reading import Reading, embeddings_of
from scribal.recognition.sources import Answer, Source
from scribal.recognition.workspace import Workspace
from scribal.scoring.backends import Backend
from scribal.scoring.calibration import Calibration

_DECISIVE = 1.0  # a likelihood ratio of ten to one


def verify(
    workspace: Workspace, first: Source, second: Source | None, writer: str | None, report: Path | None
) -> Answer:
    if second is None or writer is not None:
        raise ScribalError("Give two documents.")
    with workspace.open_gallery() as gallery:
        items = [workspace.one_item(source) for source in (first, second)]
        reader = workspace.reader(items, gallery)
        readings = reader.read_all(items)
        if errors := [error for reading in readings for error in reading.errors]:
            raise ScribalError("\n".join(errors))
        # The calibration is for writing that the scorer has not seen, so enrolled copies and their writers step aside.
        seen = {copy.writer for reading in readings if (copy := gallery.enrolled_copy(reading))}
        others = [entry for entry in gallery.population() if entry.writer not in seen]
        writers = [entry.writer for entry in others]
        scorer = reader.method.backend().learn(gallery.embeddings(others), writers) if len(set(writers)) > 1 else None
        answer = _verdict(readings, scorer, gallery)
        if report:
            from scribal.reports.casework import write_verification_report

            write_verification_report(report, gallery.path, gallery, reader, scorer, readings, answer)
    return answer


def _verdict(readings: Sequence[Reading], scorer: Backend | None, gallery: Gallery) -> Answer:
    answer: Answer = {"score": None, "log10_lr": None, "decision": "inconclusive"}
    if shortages := [reading.as_failure()["error"] for reading in readings if reading.reason]:
        return answer | {"reason": " ".join(shortages)}
    if scorer:
        pair = embeddings_of(readings)
        answer["score"] = round(float(scorer.pair_scores(pair[:1], pair[1:])[0, 0]), 4)
    if readings[0].keys[0] == readings[1].keys[0]:
        return answer | {"reason": "The two are the same piece of writing, which says nothing about writers."}
    calibration = Calibration(**gallery.calibration)
    if not scorer or (ratio := calibration.log10_ratio(answer["score"])) is None:
        return answer | {"reason": calibration.shortfall(len(gallery.writers))}
    decision = "same" if ratio >= _DECISIVE else "different" if ratio <= -_DECISIVE else "inconclusive"
    return answer | {"log10_lr": round(ratio, 3), "decision": decision}
