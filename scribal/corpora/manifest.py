"""The manifest: which files there are, and what is known about each."""

import difflib
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeVar

from scribal.errors import UnreadableFile
from scribal.formats.table import read_table

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")

SPELLINGS = {
    "split": {"train": "train training", "val": "val valid validation", "enroll": "enroll enrol", "test": "test"},
    "gender": {"female": "f female", "male": "m male"},
    "handedness": {"left": "l left left-handed", "right": "r right right-handed"},
    "forged": {"yes": "1 true yes y", "no": "0 false no n"},
}
COLUMNS = ("path", "writer", "document", *SPELLINGS)


@dataclass(frozen=True)
class Sample:
    """One file. An unknown label is the empty string."""

    path: str  # relative to the manifest's root
    writer: str = ""
    document: str = ""  # the sheet or paragraph; a file of its own if not given
    split: str = ""
    gender: str = ""
    handedness: str = ""
    forged: bool = False
    box: tuple[int, int, int, int] | None = None  # left, top, right, bottom of the handwriting on a form
    printed: bool = False  # a form with printed text, whose box is not known
    content: str = ""  # a digest of the points or pixels, once they are read

    def __post_init__(self) -> None:
        if not self.document:
            object.__setattr__(self, "document", self.path)


@dataclass(frozen=True)
class Note:
    """Something that the user should know about their data, and whom it concerns."""

    text: str
    names: tuple[str, ...] = ()

    def __str__(self) -> str:
        more = f", and {len(self.names) - 8} more" if len(self.names) > 8 else ""
        return f"{self.text} ({len(self.names)}): {', '.join(self.names[:8])}{more}" if self.names else self.text


@dataclass(frozen=True)
class Manifest:
    root: Path
    samples: list[Sample]
    notes: tuple[Note, ...] = ()

    def split(self, *names: str) -> list[Sample]:
        return [sample for sample in self.samples if sample.split in names]

    def noting(self, text: str, names: Iterable[str] = ()) -> Self:
        return replace(self, notes=(*self.notes, Note(text, tuple(names))))

    def without(self, unwanted: Iterable[Sample], why: str, name: Callable[[Sample], str] | None = None) -> Self:
        """Leave samples out, never silently."""
        dropped = dict.fromkeys(unwanted)
        if not dropped:
            return self
        names = dict.fromkeys(name(sample) if name else sample.path for sample in dropped)
        return replace(self, samples=[s for s in self.samples if s not in dropped]).noting(why, names)


def grouped(samples: Iterable[Sample], key: Callable[[Sample], Key]) -> dict[Key, list[Sample]]:
    groups = defaultdict(list)
    for sample in samples:
        groups[key(sample)].append(sample)
    return dict(groups)


def documents(samples: Iterable[Sample]) -> dict[str, list[Sample]]:
    return grouped(samples, lambda sample: sample.document)


def evenly(items: Sequence[Item], most: int) -> list[Item]:
    """At most this many, from first to last."""
    count = min(most, len(items))
    return [items[index * (len(items) - 1) // max(count - 1, 1)] for index in range(count)]


def id_order(name: str) -> tuple[list[str | int], str]:
    """A sort key under which `page2` comes before `page10`."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", name))], name


def standard_label(column: str, text: str) -> str | None:
    """`Female` -> `female`, `R` -> `right`; None if it is no spelling that we know."""
    return next((label for label, words in SPELLINGS[column].items() if text.lower() in words.split()), None)


def read_manifest(path: Path) -> Manifest:
    rows = read_table(path, required="path")
    header = rows[0][1].keys() if rows else set()
    for column in set(COLUMNS) - header:
        if misspelt := difflib.get_close_matches(column, header - set(COLUMNS), n=1, cutoff=0.75):
            raise UnreadableFile(path, f"it has a column '{misspelt[0]}' but none named '{column}'; rename it")
    manifest = Manifest(path.parent, [_sample(path, line, row) for line, row in rows if row["path"]])
    if pathless := [f"line {line}" for line, row in rows if not row["path"]]:
        manifest = manifest.noting("Rows with no path, left out", pathless)
    return manifest


def _sample(manifest: Path, line: int, row: dict[str, str]) -> Sample:
    labels = dict.fromkeys(SPELLINGS, "")
    for column in SPELLINGS:
        if text := row.get(column):
            if (label := standard_label(column, text)) is None:
                choices = ", ".join(SPELLINGS[column])
                raise UnreadableFile(manifest, f"line {line} has {column} '{text}'; write {choices} or nothing")
            labels[column] = label
    return Sample(
        row["path"].replace("\\", "/"), row.get("writer", ""), row.get("document", ""),
        labels["split"], labels["gender"], labels["handedness"], labels["forged"] == "yes",
    )  # fmt: skip
