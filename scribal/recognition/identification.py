"""`identify`: which of a gallery's writers wrote each document, if any."""

from collections.abc import Sequence
from pathlib import Path

from scribal.errors import ScribalError
from scribal.recognition.ranking import best_writers
from scribal.recognition.reading import embeddings_of
from scribal.recognition.sources import Answer, Source
from scribal.recognition.upkeep import point_out_undescribed
from scribal.recognition.workspace import Workspace
from scribal.scoring.calibration import Calibration


def identify(
    workspace: Workspace,
    sources: Sequence[Source],
    split: str | None,
    false_accept_rate: float,
    top: int,
    report: Path | None,
) -> list[Answer]:
    with workspace.open_gallery() as gallery:
        if len(gallery.writers) < 2:
            raise ScribalError(
                f"{gallery.path} has fewer than two writers, so there is nothing to tell apart. Enroll more."
            )
        threshold, measured = Calibration(**gallery.calibration).threshold(false_accept_rate, len(gallery.writers))
        items = workspace.items(*sources, split=split)
        reader = workspace.reader(items, gallery)
        readings = reader.read_all(items)
        point_out_undescribed(gallery)
        answers: list[Answer] = [
            (reading.as_failure() if reading.reason else reading.label()) | {"writer": None, "candidates": []}
            for reading in readings
        ]
        if rows := [row for row, reading in enumerate(readings) if reading.embedding is not None]:
            for row, best in zip(rows, best_writers(gallery, embeddings_of(readings), max(1, top)), strict=True):
                answers[row] |= {
                    "writer": best[0][0] if best[0][1] > threshold else None,
                    "candidates": [{"writer": writer, "score": round(score, 4)} for writer, score in best],
                    "threshold": round(threshold, 4),
                    "false_accept_rate": false_accept_rate if measured else None,
                }
        if report:
            from scribal.reports.casework import write_identification_report

            write_identification_report(report, gallery.path, gallery, reader, gallery.backend(), readings, answers)
    return answers
