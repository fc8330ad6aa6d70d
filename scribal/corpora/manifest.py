"""The manifest: which files there are, and what is known about each."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from scribal.corpora import columns
from scribal.corpora.columns import SPELLINGS, Corners, standard_label
from scribal.corpora.names import display_names
from scribal.errors import UnreadableFile
from scribal.formats.table import Rows, read_table

_PICKS = ("page", "box", "hand_number")


@dataclass(frozen=True)
class Sample:
    """One file, or the page, box or hand of it that was picked. An unknown label is the empty string."""

    path: str  # relative to the manifest's root
    writer: str = ""
    document: str = ""  # the sheet or paragraph; a document of its own, named by `id`, if not given
    split: str = ""
    gender: str = ""
    handedness: str = ""
    forged: bool = False
    box: Corners | None = None  # left, top, right, bottom of the handwriting, as a viewer shows the page
    printed: bool = False  # a corpus's form with printed text; its box, if known, comes from the corpus
    content: str = ""  # a digest of the points or pixels, once they are read
    page: int | None = None  # from 1; None: all that the file has
    hand_number: int | None = None  # which of the hands found on the page; 0 wrote most
    scale: float = 1  # by which its corpus resizes it; `content` stays that of the file

    def __post_init__(self) -> None:
        if not self.document:
            object.__setattr__(self, "document", self.id)

    @property
    def id(self) -> str:
        """The path, followed by whatever the user picked: `letters.pdf#page=2&box=0,40,900,300&hand=1`."""
        picked = []
        if self.page is not None:
            picked.append(f"page={self.page}")
        if self.box and not self.printed:
            left, top, right, bottom = self.box
            picked.append(f"box={left},{top},{right - left},{bottom - top}")
        if self.hand_number is not None:
            picked.append(f"hand={self.hand_number}")
        return f"{self.path}#{'&'.join(picked)}" if picked else self.path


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
    # Input that gave no sample: rows with no path, unreadable folders, broken links. A note names them too.
    failures: tuple[UnreadableFile, ...] = field(default=(), kw_only=True, compare=False)

    def split(self, *names: str) -> list[Sample]:
        return [sample for sample in self.samples if sample.split in names]

    def noting(self, text: str, names: Iterable[str] = ()) -> Self:
        return replace(self, notes=(*self.notes, Note(text, tuple(names))))

    def without(self, unwanted: Iterable[Sample], why: str, name: Callable[[Sample], str] | None = None) -> Self:
        """Leave samples out, never silently."""
        dropped = dict.fromkeys(unwanted)
        if not dropped:
            return self
        names = dict.fromkeys(name(sample) if name else sample.id for sample in dropped)
        return replace(self, samples=[s for s in self.samples if s not in dropped]).noting(why, names)

    def with_one_spelling(self) -> Self:
        """Each writer under one name, however its letter case, accents and spaces were typed."""
        shown = display_names(sample.writer for sample in self.samples)
        respelt = [name for name in shown if shown[name] != name]
        if not respelt:
            return self
        unified = replace(self, samples=[replace(sample, writer=shown[sample.writer]) for sample in self.samples])
        spellings = Counter(shown.values())
        merged = [name for name, count in spellings.items() if name and count > 1]
        if not merged:
            return unified
        return unified.noting("Names typed in several ways (letter case, accents, spaces), taken as one writer", merged)


def grouped[Key: Hashable](samples: Iterable[Sample], key: Callable[[Sample], Key]) -> dict[Key, list[Sample]]:
    groups = defaultdict(list)
    for sample in samples:
        groups[key(sample)].append(sample)
    return dict(groups)


def documents(samples: Iterable[Sample]) -> dict[str, list[Sample]]:
    return grouped(samples, lambda sample: sample.document)


def evenly[Item](items: Sequence[Item], most: int) -> list[Item]:
    """At most this many, from first to last."""
    count = min(most, len(items))
    return [items[index * (len(items) - 1) // max(count - 1, 1)] for index in range(count)]


def id_order(name: str) -> tuple[list[str | int], str]:
    """A sort key under which `page2` comes before `page10`."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", name))], name


def read_manifest(path: Path) -> Manifest:
    """The rows of a CSV file. Contradictions between them are for `checks.without_contradictions`."""
    rows = read_table(path, required="path")
    columns.check_header(path, rows)
    pathless = [line for line, row in rows if not row["path"]]
    rows = [(line, _as_meant(row)) for line, row in rows if row["path"]]
    samples = _samples(path, rows)
    failures = [UnreadableFile(path, f"line {line} has no path; fill it in or remove the row") for line in pathless]
    manifest = Manifest(path.parent, samples, failures=tuple(failures))
    if pathless:
        manifest = manifest.noting("Rows with no path, left out", [f"line {line}" for line in pathless])
    if unused := [column for column in _PICKS if _is_unused(column, rows, samples)]:
        manifest = manifest.noting("Columns that pick no page, box or hand within a file, not used", unused)
    return manifest.with_one_spelling()


def _as_meant(row: dict[str, str]) -> dict[str, str]:
    row = {re.sub(r"^hand\W?number$", "hand_number", name): columns.unescaped(cell) for name, cell in row.items()}
    return row | {"path": row["path"].replace("\\", "/")}


def _is_unused(column: str, rows: Rows, samples: list[Sample]) -> bool:
    harmless = ("", "1") if column == "page" else ("",)
    filled = any(row.get(column, "") not in harmless for _, row in rows)
    return filled and all(getattr(sample, column) is None for sample in samples)


def _samples(path: Path, rows: Rows) -> list[Sample]:
    boxes = columns.picks(path, rows, "box", columns.parse_box, "'x y width height' in pixels")
    hands = columns.picks(path, rows, "hand_number", columns.parse_hand_number, "a number from 0")
    pages = {}
    if columns.pages_pick_within_files(path.parent, rows):
        pages = columns.picks(path, rows, "page", columns.parse_page, "a number from 1")
    return [
        Sample(
            row["path"],
            writer=row.get("writer", ""),
            document=row.get("document", ""),
            split=_label(path, line, row, "split"),
            gender=_label(path, line, row, "gender"),
            handedness=_label(path, line, row, "handedness"),
            forged=_label(path, line, row, "forged") == "yes",
            box=boxes.get(line),
            page=pages.get(line),
            hand_number=hands.get(line),
        )
        for line, row in rows
    ]


def _label(path: Path, line: int, row: dict[str, str], column: str) -> str:
    if not (text := row.get(column)):
        return ""
    label = standard_label(column, text)
    if label is None:
        raise UnreadableFile(
            path, f"line {line} has {column} '{text}'; write {', '.join(SPELLINGS[column])} or nothing"
        )
    return label
