"""`verify`: whether one person wrote two documents, or a document and those of an enrolled writer."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.encoding.matching import is_copy
from scribal.errors import ScribalError, suggest
from scribal.recognition.copies import Originals, letter_shapes
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.gallery.records import Entry
from scribal.recognition.judging import judge_of, samples_of
from scribal.recognition.reading import Reader, Reading
from scribal.recognition.sources import Answer, Source
from scribal.recognition.workspace import Workspace
from scribal.reports.wording import title_of
from scribal.scoring.backends import separation
from scribal.scoring.verdicts import Judge, pooled, verification_decision

_MOST_LAID_OVER = 6  # of a writer's documents, the nearest, in search of the original of a copy


def verify(
    workspace: Workspace, first: Source, second: Source | None, writer: str | None, report: Path | None
) -> Answer:
    if (second is None) == (writer is None):
        raise ScribalError("Give two documents, or one document with --writer NAME and --gallery G.")
    sources = [first] if second is None else [first, second]
    with workspace.open_gallery() if workspace.gallery or writer is not None else nullcontext() as gallery:
        known = _documents_of(gallery, writer) if gallery and writer is not None else []
        items = [workspace.one_item(source) for source in sources]
        reader = workspace.reader(items, gallery)
        readings = reader.read_all(items, letter_shapes)
        if errors := [error for reading in readings for error in reading.errors]:
            raise ScribalError("\n".join(errors))
        enrolled = [entry for reading in readings if gallery and (entry := gallery.enrolled_copy(reading))]
        judge = judge_of(reader.method, gallery, set_aside={entry.writer for entry in [*enrolled, *known]})

        if shortages := [reading.as_failure()["error"] for reading in readings if reading.embedding is None]:
            answer = _no_ratio(" ".join(shortages))
        elif gallery and known:
            known = _nearest_first(gallery, known, _embedding_of(readings[0]))
            answer = _against_writer(judge, reader, gallery, readings[0], known)
        else:
            answer = _of_pair(judge, *readings)
        if known:
            answer |= {"writer": known[0].writer, "documents": len(known)}
        if report:
            from scribal.recognition import case_files  # only a report needs the libraries for pictures

            command = case_files.command_of("verify", sources, workspace, {"--writer": writer})
            case_files.write_verification(report, command, judge, reader, gallery, readings, known, answer)
    return answer


def _documents_of(gallery: Gallery, writer: str) -> list[Entry]:
    if not (entries := samples_of(gallery, gallery.spelling_of(writer) or "")):
        raise ScribalError(f"{gallery.path} has no writer '{writer}'. {suggest(writer, gallery.writers)}".rstrip())
    return entries


def _nearest_first(gallery: Gallery, entries: Sequence[Entry], query: Embeddings) -> list[Entry]:
    return [entries[row] for row in np.argsort(separation(query, gallery.embeddings(entries))[0], kind="stable")]


def _of_pair(judge: Judge, first: Reading, second: Reading) -> Answer:
    answer = _weighed(judge, _embedding_of(first), _embedding_of(second))
    if first.keys[0] == second.keys[0] or is_copy(first.extra, second.extra):
        reason = "The two are the same piece of writing: one is a copy of the other, which says nothing about writers."
        return _no_ratio(reason, answer["score"]) | {"copy": True}
    return answer


def _against_writer(judge: Judge, reader: Reader, gallery: Gallery, reading: Reading, known: Sequence[Entry]) -> Answer:
    answer = _weighed(judge, _embedding_of(reading), pooled(gallery.embeddings(known)))
    original = gallery.enrolled_copy(reading)
    if original is None or original.writer != known[0].writer:
        original = Originals(gallery, reader).among(reading.extra, known[:_MOST_LAID_OVER])
    if original:
        reason = f"It is a copy of the enrolled {title_of(original.label)}, which says nothing about writers."
        return _no_ratio(reason, answer["score"]) | {"copy": True, "copy_of": original.label}
    return answer


def _weighed(judge: Judge, first: Embeddings, second: Embeddings) -> Answer:
    weighing = judge.weigh(first, second)
    raw_score, ratio = float(weighing.scores[0, 0]), float(weighing.log10_ratios[0, 0])
    score = None if math.isnan(raw_score) else round(raw_score, 4)
    if math.isnan(ratio):
        return _no_ratio(judge.why_no_ratio(first, second), score)
    answer: Answer = {"score": score, "log10_lr": round(ratio, 3), "decision": verification_decision(ratio)}
    answer["population"] = "gallery" if weighing.by_gallery[0, 0] else "reference"
    if answer["decision"] == "inconclusive":
        answer["reason"] = judge.why_weak(first, second)
    return answer


def _no_ratio(reason: str, score: float | None = None) -> Answer:
    return {"score": score, "log10_lr": None, "decision": "inconclusive", "reason": reason}


def _embedding_of(reading: Reading) -> Embeddings:
    assert reading.embedding is not None
    return reading.embedding
