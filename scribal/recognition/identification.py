"""`identify`: which of a gallery's writers wrote each document, if any."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from scribal.encoding.embeddings import Embeddings
from scribal.errors import ScribalError
from scribal.recognition.copies import Originals
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.judging import judge_of, samples_of
from scribal.recognition.ranking import best_writers
from scribal.recognition.reading import HandReading, Reading
from scribal.recognition.sources import Answer, Source
from scribal.recognition.upkeep import point_out_undescribed
from scribal.recognition.workspace import Workspace
from scribal.reports.wording import as_sentence, title_of
from scribal.scoring.verdicts import Judge


def identify(
    workspace: Workspace,
    sources: Sequence[Source],
    split: str | None,
    false_accept_rate: float,
    top: int,
    report: Path | None,
) -> list[Answer]:
    with workspace.open_gallery() as gallery:
        if not gallery.writers:
            raise ScribalError(f"{gallery.path} has no writers to choose from. Enroll some, or use `scribal search`.")
        judge = judge_of(gallery.method, gallery)
        judge.check_rate(false_accept_rate)
        items = workspace.items(*sources, split=split)
        reader = replace(workspace.reader(items, gallery), each_hand=True)
        if report:
            from scribal.recognition import case_files  # only a report needs the libraries for pictures

        readings = reader.read_all(items, case_files.layout_of if report else None)
        point_out_undescribed(gallery)
        originals = Originals(gallery, reader)
        queries = [embedding for reading in readings for embedding in _queries_of(reading)]
        verdicts = iter(_verdicts(gallery, judge, queries, false_accept_rate, max(1, top)))
        answers = [_with_original(_answer(reading, verdicts), reading, originals) for reading in readings]
        if report:
            options = {"--split": split, "--false-accept-rate": false_accept_rate}
            command = case_files.command_of("identify", sources, workspace, options)
            case_files.write_identification(report, command, judge, originals, readings, answers)
    return answers


def _queries_of(reading: Reading) -> list[Embeddings]:
    """The document, then its other hands."""
    if reading.embedding is None:
        return []
    return [reading.embedding, *(hand.embedding for hand in reading.hands[1:] if hand.embedding is not None)]


def _verdicts(gallery: Gallery, judge: Judge, queries: Sequence[Embeddings], rate: float, top: int) -> list[Answer]:
    if not queries:
        return []
    verdicts = []
    for query, ranking in zip(queries, best_writers(gallery, Embeddings.joined(queries), top), strict=True):
        writer, score = ranking[0]
        naming = judge.name(query, gallery.embeddings(samples_of(gallery, writer)), score, rate)
        threshold = naming.threshold
        verdict = {
            "decision": naming.decision,
            "writer": writer if naming.decision == "named" else None,
            "candidates": [{"writer": name, "score": round(value, 4)} for name, value in ranking],
            "log10_lr": None if naming.log10_ratio is None else round(naming.log10_ratio, 3),
            "population": naming.population,
            "threshold": round(threshold.score, 4) if threshold else None,
            "threshold_basis": threshold.basis if threshold else None,
            "false_accept_rate": rate if threshold and threshold.is_measured else None,
        }
        verdicts.append(verdict | ({"reason": naming.reason} if naming.reason else {}))
    return verdicts


def _answer(reading: Reading, verdicts: Iterator[Answer]) -> Answer:
    """Takes a verdict for each of `_queries_of`."""
    if reading.embedding is None:
        if not reading.reason:
            return reading.label() | {"decision": None, "writer": None, "candidates": []}
        return reading.label() | _no_verdict("no_handwriting", reading.reason)
    main = next(verdicts)
    if not reading.hands:
        return reading.label() | main
    hands = [main | _place_of(reading.hands[0], reading)]
    for hand in reading.hands[1:]:
        too_little = _no_verdict("inconclusive", "this hand wrote too little to judge by")
        hands.append((too_little if hand.embedding is None else next(verdicts)) | _place_of(hand, reading))
    return reading.label() | main | {"hands": hands}


def _no_verdict(decision: str, reason: str) -> Answer:
    return {"decision": decision, "writer": None, "candidates": [], "reason": as_sentence(reason)}


def _place_of(hand: HandReading, reading: Reading) -> Answer:
    boxes = [reading.in_source(line.part, line.box) for line in hand.lines if line.box]
    parts = {"parts": [line.part for line in hand.lines if line.box]} if len(reading.files) > 1 else {}
    return {"hand": hand.number, "boxes": boxes} | parts


def _with_original(answer: Answer, reading: Reading, originals: Originals) -> Answer:
    """A copy of an enrolled document has that document's writer, and no ratio, as it is no new evidence."""
    if not answer["candidates"]:
        return answer
    original = originals.suspected_of(reading, samples_of(originals.gallery, answer["candidates"][0]["writer"]))
    if original is None:
        return answer
    note = f"It is a copy of the enrolled {title_of(original.label)}, so it is no new evidence."
    if not original.writer:
        return answer | {"copy_of": original.label}
    named = {"decision": "named", "writer": original.writer, "log10_lr": None, "population": None, "reason": note}
    return answer | named | {"copy_of": original.label}
