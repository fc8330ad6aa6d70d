"""Documents written back as a manifest's rows, whose paths start from the manifest's own folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from scribal.files import as_table, write_csv
from scribal.recognition.sources import Answer, Item, picks_of


def manifest_rows(item: Item, folder: Path) -> list[Answer]:
    """The rows that stand for the item in a manifest that lies in `folder`: one for each file or page."""
    rows = []
    for file in item.files:
        row: Answer = {"path": relative(item.root / file.path, folder)}
        if item.name is not None:
            row["document"] = item.name
        row |= picks_of(file)
        if "box" in row:
            row["box"] = " ".join(map(str, row["box"]))
        rows.append(row)
    return rows


def relative(path: Path, folder: Path) -> str:
    real = path.parent.resolve() / path.name
    try:
        return Path(os.path.relpath(real, folder.resolve())).as_posix()
    except ValueError:  # on another of Windows's drives
        return real.as_posix()


def write_manifest(path: Path, items: Sequence[Item], answers: Sequence[Answer]) -> None:
    """With a column for each finding in the answers."""
    rows = []
    for item, answer in zip(items, answers, strict=True):
        findings = {key: value for key, value in answer.items() if key not in item.label()}
        rows += [row | findings for row in manifest_rows(item, path.parent) or [item.label()]]
    write_csv(path, *as_table(rows))
