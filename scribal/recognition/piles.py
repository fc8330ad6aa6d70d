"""`cluster`: a pile of unlabelled documents sorted into hands, as answers, a manifest, a review page or folders."""

import os
from collections.abc import Sequence
from pathlib import Path

from scribal.errors import ScribalError
from scribal.files import as_table, write_csv
from scribal.recognition.outputs import TABLE
from scribal.recognition.reading import Reading, embeddings_of
from scribal.recognition.sorting import MOST_DOCUMENTS, sort_into_hands
from scribal.recognition.sources import Answer, Item, Source, picks_of
from scribal.recognition.workspace import Workspace


def cluster(
    workspace: Workspace,
    source: Source,
    split: str | None,
    hands: int | None,
    report: Path | None,
    table: Source | None,
    into: Source | None,
) -> list[Answer]:
    table_path = None if table is None else TABLE.checked(table, [source])
    items = workspace.items(source, split=split)
    if len(items) > MOST_DOCUMENTS:
        raise ScribalError(f"{source} is over the limit of {MOST_DOCUMENTS:,} documents. Cluster it in parts.")
    if hands is not None and not 1 <= hands <= len(items):
        raise ScribalError(f"--hands must be between 1 and the {len(items)} documents of {source}, not {hands}.")

    reader = workspace.reader(items)
    readings = reader.read_all(items)
    answers = [_unsorted(reading) for reading in readings]
    if rows := [row for row, reading in enumerate(readings) if reading.embedding is not None]:
        numbers, confidences = sort_into_hands(reader.method, embeddings_of(readings), hands and min(hands, len(rows)))
        for row, number, confidence in zip(rows, numbers, confidences, strict=True):
            answers[row] |= {"cluster": int(number), "confidence": round(float(confidence), 3)}

    if table_path:
        _write_table(table_path, items, answers)
    return answers


def _unsorted(reading: Reading) -> Answer:
    return reading.label() | {"cluster": None} | ({"reason": reading.reason} if reading.reason else {})


def manifest_rows(item: Item, folder: Path) -> list[Answer]:
    """The rows that stand for the item in a manifest that lies in `folder`: one for each file or page."""
    rows = []
    for file in item.files:
        row: Answer = {"path": _relative(item.root / file.path, folder)}
        if item.name is not None:
            row["document"] = item.name
        row |= picks_of(file)
        if "box" in row:
            row["box"] = " ".join(map(str, row["box"]))
        rows.append(row)
    return rows


def _relative(path: Path, folder: Path) -> str:
    real = path.parent.resolve() / path.name
    try:
        return Path(os.path.relpath(real, folder.resolve())).as_posix()
    except ValueError:  # on another of Windows's drives
        return real.as_posix()


def _write_table(path: Path, items: Sequence[Item], answers: Sequence[Answer]) -> None:
    rows = []
    for item, answer in zip(items, answers, strict=True):
        findings = {key: value for key, value in answer.items() if key not in item.label()}
        rows += [row | findings for row in manifest_rows(item, path.parent) or [item.label()]]
    write_csv(path, *as_table(rows))
