"""Gathers what the reports of `identify` and `verify` show."""

import hashlib
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from scribal.corpora.document import Document
from scribal.methods.base import Method
from scribal.methods.handwriting import chosen_hand, find_handwriting
from scribal.progress import progress
from scribal.recognition.copies import Originals, letter_shapes
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.gallery.records import Entry
from scribal.recognition.judging import samples_of
from scribal.recognition.reading import Reader, Reading
from scribal.recognition.sources import Answer, Source
from scribal.recognition.workspace import Workspace
from scribal.reports.casework import Basis, Case, Record, write_identification_report, write_verification_report
from scribal.reports.exhibits import MOST_PAGES, Exhibit, Layout, Outline, pictures_of
from scribal.reports.letter_shapes import Writing, similar_shapes
from scribal.reports.tippett import Tippett
from scribal.reports.wording import title_of
from scribal.scoring.backends import separation
from scribal.scoring.ratios import known_amounts, reliabilities
from scribal.scoring.reference import WEIGHTS
from scribal.scoring.verdicts import Judge

MOST_PICTURED = 200  # documents of a batch
# Letter shapes take three times as long as an answer, so in a batch only one document in so many has them.
_DOCUMENTS_PER_COMPARISON = 10
_ENROLLED_SHOWN = 2  # of a writer's documents, in the report of `verify`


def command_of(name: str, sources: Sequence[Source], workspace: Workspace, options: Mapping[str, object]) -> str:
    """The command line that gives the same answers."""
    choices = {f"--{key.replace('_', '-')}": value for key, value in asdict(workspace.choices).items()}
    if box := workspace.choices.box:
        choices["--box"] = f"{box[0]},{box[1]},{box[2] - box[0]},{box[3] - box[1]}"
    words = ["scribal", name, *map(str, sources)]
    for option, value in {"--gallery": workspace.gallery, "--model": workspace.model, **options, **choices}.items():
        if value is not None and value is not False:
            words += [option] if value is True else [option, str(value)]
    return shlex.join(words)


def layout_of(method: Method, document: Document) -> Layout:
    """An `Extra` for a `Reader`."""
    if not method.uses_finder(document):
        return Layout()
    found, used = find_handwriting(document), chosen_hand(document)
    outlines = [Outline(line.part, line.polygon, hand is used) for hand in found.hands for line in hand.typical_lines]
    return Layout(outlines, found.rotations)


def write_identification(
    path: Path, command: str, judge: Judge, originals: Originals, readings: Sequence[Reading], answers: Sequence[Answer]
) -> None:
    """`readings` were made with `layout_of`."""
    gallery, reader = originals.gallery, originals.reader
    ranked = [row for row, answer in enumerate(answers[:MOST_PICTURED]) if answer["candidates"]]
    ranked.sort(key=lambda row: answers[row]["writer"] is None or "copy_of" in answers[row])
    compared = ranked[: max(1, len(answers) // _DOCUMENTS_PER_COMPARISON)]
    glimpses: dict[int, Exhibit] = {}
    cases = []
    for row, (reading, answer) in enumerate(zip(readings, progress(answers, "Drawing", len(answers)), strict=True)):
        exhibits, shapes = [], []
        if row < MOST_PICTURED and reading.files:
            exhibits.append(_questioned("A", reader, reading, reading.extra))
        if exhibits and answer["candidates"]:
            entry = _nearest_sample(gallery, reading, answer["writer"] or answer["candidates"][0]["writer"])
            if row in compared:
                exhibit, enrolled = _enrolled(gallery, entry)
                shapes = (
                    similar_shapes(_writing_of(reader.method, reader.load(reading.item)), enrolled) if enrolled else []
                )
            else:
                exhibit = glimpses[entry.id] = glimpses.get(entry.id) or _glimpse(gallery, entry)
            exhibits.append(exhibit)
        cases.append(Case(title_of(answer), answer, exhibits, shapes))

    notes = []
    if len(gallery.writers) > 1 and any(answer.get("log10_lr") is not None for answer in answers):
        notes.append(
            f"Each ratio is for the closest of {len(gallery.writers):,} writers. A search among many finds a chance "
            "likeness more often; the threshold allows for that, and the ratio does not."
        )
    if len(compared) < len(ranked):
        notes.append("Some documents are shown without letter shapes. The report on a single document has them.")
    if len(answers) > MOST_PICTURED:
        notes.append(f"Only the first {MOST_PICTURED} documents have pictures.")
    reliability = None
    if len(answers) == 1 and ranked:
        reliability = _reliability(readings, gallery, samples_of(gallery, answers[0]["candidates"][0]["writer"]))
    record = _record(command, reader, judge, gallery, readings, cases)
    write_identification_report(path, cases, notes, _bases(judge, answers, reliability), record)


def write_verification(
    path: Path,
    command: str,
    judge: Judge,
    reader: Reader,
    gallery: Gallery | None,
    readings: Sequence[Reading],
    known: Sequence[Entry],
    answer: Answer,
) -> None:
    """`known` are the documents of the writer whom it was weighed against, the nearest first."""
    exhibits, writings = [], []
    for name, reading in zip("AB", readings, strict=False):
        document = reader.load(reading.item)
        exhibits.append(_questioned(name, reader, reading, layout_of(reader.method, document)))
        writings.append(_writing_of(reader.method, document))
    title = " ".join(f"{name} is {title_of(reading.label())}." for name, reading in zip("AB", readings, strict=False))
    if gallery and known:
        title += f" It is weighed against {len(known)} of {known[0].writer}'s enrolled documents, taken together."
        for entry in known[:_ENROLLED_SHOWN]:
            exhibit, writing = _enrolled(gallery, entry)
            exhibits.append(exhibit)
            writings += [writing] if writing and entry is known[0] else []
    has_writing = all(reading.embedding is not None for reading in readings)
    case = Case(title, answer, exhibits, similar_shapes(*writings) if has_writing and len(writings) == 2 else [])
    bases = _bases(judge, [answer], _reliability(readings, gallery, known) if has_writing else None)
    write_verification_report(path, case, bases, _record(command, reader, judge, gallery, readings, [case], known))


# The writing.


def _questioned(name: str, reader: Reader, reading: Reading, layout: Layout) -> Exhibit:
    item = replace(reading.item, files=tuple(reading.files[:MOST_PAGES]))
    parts = reader.colour_pages(item) if reader.method.kind == "page" else reader.load(reading.item).parts
    more = f" The first {MOST_PAGES} of {len(reading.files)} pages." if len(parts) < len(reading.files) else ""
    return Exhibit(f"{name}: {title_of(reading.label())}. {_key(layout)}{more}", pictures_of(parts, layout))


def _key(layout: Layout) -> str:
    if layout.outlines is None:
        return "All of it was used."
    if not (used := sum(outline.is_used for outline in layout.outlines)):
        return "Nothing on it was used."
    other = "" if used == len(layout.outlines) else " Orange is another hand."
    return f"Blue was used ({used} line{'s' * (used != 1)}), and what is paled was set aside.{other}"


def _enrolled(gallery: Gallery, entry: Entry) -> tuple[Exhibit, Writing | None]:
    if (document := gallery.document(entry)) is None:
        return _glimpse(gallery, entry), None
    layout = layout_of(gallery.method, document)
    exhibit = Exhibit(
        f"{_caption_of(entry)} {_key(layout)}", pictures_of(document.parts, layout), _hashes(entry.label, entry.hashes)
    )
    return exhibit, _writing_of(gallery.method, document)


def _glimpse(gallery: Gallery, entry: Entry) -> Exhibit:
    return Exhibit(_caption_of(entry), [gallery.picture(entry)], _hashes(entry.label, entry.hashes))


def _caption_of(entry: Entry) -> str:
    return f"Known, by {entry.writer}: {title_of(entry.label)}, as the gallery keeps it."


def _writing_of(method: Method, document: Document) -> Writing:
    return Writing(document.parts, letter_shapes(method, document), layout_of(method, document))


def _nearest_sample(gallery: Gallery, reading: Reading, writer: str) -> Entry:
    assert reading.embedding is not None
    entries = samples_of(gallery, writer)
    return entries[int(separation(reading.embedding, gallery.embeddings(entries)).argmin())]


# What the answers rest on.


def _reliability(readings: Sequence[Reading], gallery: Gallery | None, known: Sequence[Entry]) -> float:
    amounts = [reading.embedding.amounts for reading in readings if reading.embedding is not None]
    if gallery and known:
        amounts.append(np.sum(known_amounts(gallery.embeddings(known).amounts), keepdims=True))
    return float(reliabilities(*amounts)[0, 0])


def _bases(judge: Judge, answers: Sequence[Answer], reliability: float | None) -> list[Basis]:
    used = {answer["population"] for answer in answers if answer.get("log10_lr") is not None}
    bases = []
    if "reference" in used and (reference := judge.reference):
        description = (
            f"{reference.writers} writers of modern Latin script: {reference.sources}. Its ratios are set lower than "
            "these trials alone would allow, to leave room for strangers who share a text, a form or a scanner."
        )
        tippett = Tippett.of(reference.curve, reference.genuine, reference.impostor, reliability)
        bases.append(Basis("The reference population", description, reference.curve, tippett))
    if "gallery" in used and judge.gallery and (curve := (calibration := judge.gallery.calibration).curve):
        by_one, by_two = calibration.pair_counts
        description = (
            f"{calibration.writers} of them gave {by_one:,} pairs of sheets by one writer and {by_two:,} by two. "
            "Copies of a sheet, and writers whom a model was trained on, are left out."
        )
        tippett = Tippett.of(curve, calibration.genuine, calibration.impostor, reliability)
        bases.append(Basis("The gallery's own writers", description, curve, tippett))
    return bases


def _hashes(label: Answer, hashes: Mapping[str, str]) -> dict[str, str]:
    """By the files' paths as the user gave them."""
    folder = label["path"].removesuffix(next(iter(hashes), ""))
    return {folder + name: content for name, content in hashes.items()}


def _record(
    command: str,
    reader: Reader,
    judge: Judge,
    gallery: Gallery | None,
    readings: Sequence[Reading],
    cases: Sequence[Case],
    known: Sequence[Entry] = (),
) -> Record:
    spec = reader.method.spec
    facts = [("Method", f"{spec.name}, version {spec.version}")]
    hashes = [pair for reading in readings for pair in _hashes(reading.label(), reading.hashes).items()]
    hashes += [pair for case in cases for exhibit in case.exhibits for pair in exhibit.hashes.items()]
    hashes += [pair for entry in known for pair in _hashes(entry.label, entry.hashes).items()]
    if gallery:
        facts.append(("Gallery", f"{gallery.path}: {len(gallery.writers):,} writers, {gallery.count:,} documents"))
        hashes.append(("the gallery's contents", gallery.fingerprint))
    if judge.reference:
        hashes.append(("the reference population", hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()))
    if reader.method.state():
        hashes.append(("the model's weights", reader.bundle.digest))
    return Record(command, facts, list(dict.fromkeys(hashes)))
