"""The reports of `identify` and `verify`: the writing, what drove the match, and what the answer rests on."""

from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.reading import Reader, Reading
from scribal.reports.figure import Figure, canvas, png
from scribal.reports.html import write_page
from scribal.reports.pictures import jpeg, picture, regions, shaded
from scribal.reports.wording import identification_line, title_of, verification_line
from scribal.scoring.backends import Backend
from scribal.scoring.calibration import Calibration

MOST_ILLUSTRATED, _CANDIDATES_SHOWN = 50, 3


def write_identification_report(
    path: Path, gallery_path: Path, gallery: Gallery, reader: Reader, scorer: Backend,
    readings: Sequence[Reading], answers: Sequence[dict[str, Any]],
) -> None:  # fmt: skip
    cases = []
    for index, (reading, answer) in enumerate(zip(readings, answers, strict=True)):
        panels = []
        if reading.embedding and index < MOST_ILLUSTRATED:
            question = reading.embedding
            for rank, candidate in enumerate(answer["candidates"][:_CANDIDATES_SHOWN], 1):
                entries = gallery.entries_of(candidate["writer"])
                if rank == 1:
                    panels.append(_explained(reading, reader, scorer, gallery.embeddings(entries), "Questioned"))
                entry = entries[scorer.pair_scores(question, gallery.embeddings(entries)).argmax()]
                caption = f"{rank}. {candidate['writer']}, score {candidate['score']:.2f}: {title_of(entry.label)}"
                panels.append({"caption": caption, "jpeg": gallery.picture(entry), "hashes": entry.hashes})
        cases.append({"title": title_of(answer), "line": identification_line(answer), "panels": panels})
    judged = [answer for answer in answers if answer["candidates"]]
    rule = []
    if judged:
        rate, threshold = judged[0]["false_accept_rate"], judged[0]["threshold"]
        rule.append(
            f"A writer is named above a score of {threshold:.2f}, "
            + (
                f"which about {rate:.1%} of strangers reach, as measured on this gallery's own writers."
                if rate
                else "a preset: this gallery has too few writers to measure how many strangers reach it."
            )
        )
    marks = [answer["candidates"][0]["score"] for answer in judged[:MOST_ILLUSTRATED]]
    _write(path, "Who wrote it?", rule, cases, marks, gallery_path, gallery, readings)


def write_verification_report(
    path: Path, gallery_path: Path, gallery: Gallery, reader: Reader, scorer: Backend | None,
    readings: Sequence[Reading], answer: dict[str, Any],
) -> None:  # fmt: skip
    panels = [
        _explained(reading, reader, scorer, other.embedding, title_of(reading.label()))
        for reading, other in zip(readings, reversed(readings), strict=True)
        if scorer and reading.embedding and other.embedding
    ]
    case = {
        "title": " and ".join(title_of(r.label()) for r in readings),
        "line": verification_line(answer),
        "panels": panels,
    }
    marks = [] if answer["score"] is None else [answer["score"]]
    _write(path, "One writer or two?", [], [case], marks, gallery_path, gallery, readings)


def _explained(reading: Reading, reader: Reader, scorer: Backend, match: Embeddings, name: str) -> dict[str, Any]:
    """Each region is scored alone against the match, and tinted by its share of the best region's score."""
    parts, boxes, descriptions = reader.load(reading.item).parts, [], []
    for box, piece in regions(parts):
        descriptions.append(reader.method.describe([[piece]]))
        boxes.append(box)
    strengths = []
    if boxes:
        scores = scorer.pair_scores(Embeddings.joined(descriptions), match).max(1).clip(0)
        strengths = list(zip(boxes, (scores / max(scores.max(), 0.1)) ** 2, strict=True))
    caption = f"{name}. The deeper the orange, the better that region matches on its own."
    return {"caption": caption, "jpeg": jpeg(shaded(picture(parts), strengths)), "hashes": {}}


def _distributions(gallery: Gallery, marks: Sequence[float]) -> Figure:
    figure, (panel,) = canvas(1, 1, 9, 3)
    calibration, bins = Calibration(**gallery.calibration), np.linspace(-0.6, 1, 65).tolist()
    for scores, name, colour in (
        (calibration.different, "different writers", "0.5"),
        (calibration.same, "same writer", "C0"),
    ):
        if len(scores):
            panel.hist(scores, bins, density=True, alpha=0.6, color=colour, label=f"{name} ({len(scores):,} pairs)")
    for index, mark in enumerate(marks):
        panel.axvline(mark, color="tab:orange", label=None if index else "questioned")
    panel.set(xlabel="score", yticks=[], xlim=(bins[0], bins[-1]))
    panel.spines[["top", "right", "left"]].set_visible(False)
    if marks or len(calibration.different):
        panel.legend(frameon=False)
    caption = "Scores of pairs of enrolled sheets, each from a scorer that was fitted without their writers."
    if not len(calibration.line):
        caption += " " + calibration.shortfall(len(gallery.writers))
    return Figure("distributions", caption, png(figure))


def _write(
    path: Path, title: str, rule: list[str], cases: list[dict[str, Any]], marks: Sequence[float],
    gallery_path: Path, gallery: Gallery, readings: Sequence[Reading],
) -> None:  # fmt: skip
    model = gallery.bundle.digest
    hashes = [
        ("Scribal", metadata.version("scribal")),
        ("model weights", model),
        (f"gallery {gallery_path}", gallery.fingerprint),
        *dict.fromkeys(pair for reading in readings for pair in reading.hashes.items()),
        *dict.fromkeys(pair for case in cases for panel in case["panels"] for pair in panel["hashes"].items()),
    ]
    summary = [
        f"Compared using a gallery of {len(gallery.writers)} writers and {gallery.count} documents.",
        *rule,
    ]
    if len(cases) > MOST_ILLUSTRATED:
        summary.append(f"Only the first {MOST_ILLUSTRATED} answers have pictures.")
    figure = _distributions(gallery, marks)
    write_page(path, "casework.html", title=title, summary=summary, cases=cases, figure=figure, hashes=hashes)
