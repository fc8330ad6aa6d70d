"""Built-in synthetic writers, as pen files or pages. They prove the plumbing, never the accuracy."""

from pathlib import Path

import numpy as np
from filelock import FileLock
from PIL import Image

from scribal.corpora.synthetic.hand import Hand
from scribal.corpora.synthetic.rendering import as_inkml, as_page
from scribal.errors import ScribalError
from scribal.files import cache_folder, write_csv
from scribal.formats import Kind
from scribal.formats.ink import Ink
from scribal.progress import progress

VERSION = 1  # raise it when the writing changes
DOCUMENTS, LINES = 8, 4
LINE_PITCH = 12  # millimetres


def synthetic_corpus(kind: Kind, writers: int) -> Path:
    """The manifest of a corpus in the cache folder, written on first use. Both kinds hold the same writing."""
    manifest = cache_folder() / f"synthetic-{VERSION}-{kind}-{writers}" / "manifest.csv"
    try:
        with FileLock(manifest.parent.with_suffix(".lock")):
            if not manifest.exists():
                manifest.parent.mkdir(exist_ok=True)
                numbers = progress(range(writers), "Inventing writers")
                rows = [row for number in numbers for row in _write_documents(manifest.parent, kind, number)]
                write_csv(manifest, ("path", "writer", "document", "gender", "handedness"), rows)
    except OSError as error:
        raise ScribalError(f"Cannot write {manifest.parent}: {error}. Set SCRIBAL_CACHE to another folder.") from error
    return manifest


def sheet_as_page(number: int, sheet: int) -> np.ndarray:
    return as_page(_lines(number, sheet), _hand(number).pen_width, np.random.default_rng([number, sheet]))


def _hand(number: int) -> Hand:
    return Hand.invent(np.random.default_rng(number), left_handed=number % 3 == 2)


def _lines(number: int, sheet: int) -> list[Ink]:
    rng = np.random.default_rng([number, sheet])
    sitting = _hand(number).sitting(rng)
    return [sitting.write_line(rng, LINE_PITCH * (index + 0.5)) for index in range(LINES)]


def _write_documents(folder: Path, kind: Kind, number: int) -> list[tuple[str, ...]]:
    # Gender is dealt out in turn and has no effect on the writing: a classifier of it should score at chance.
    writer, traits = f"synthetic-{number + 1:03}", ("FM"[number % 2], "L" if _hand(number).left_handed else "R")
    rows: list[tuple[str, ...]] = []
    for sheet in range(1, DOCUMENTS + 1):
        document = f"{writer}-{sheet}"
        if kind == "page":
            names = [f"{document}.png"]
            Image.fromarray(sheet_as_page(number, sheet)).save(folder / names[0], compress_level=1)
        else:
            names = [f"{document}-{index + 1}.inkml" for index in range(LINES)]
            for name, line in zip(names, _lines(number, sheet), strict=True):
                (folder / name).write_text(as_inkml(line), encoding="utf-8")
        rows += [(name, writer, document, *traits) for name in names]
    return rows
