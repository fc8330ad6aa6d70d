"""Built-in synthetic writers, as pen files or pages. They prove the plumbing, never the accuracy."""

from pathlib import Path

import numpy as np
from filelock import FileLock
from PIL import Image
from tqdm import trange

from scribal.corpora.synthetic.hand import Hand
from scribal.corpora.synthetic.rendering import as_inkml, as_page
from scribal.errors import ScribalError
from scribal.files import cache_folder, write_csv
from scribal.formats import Kind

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
                numbers = trange(writers, desc="Inventing writers", delay=1)
                rows = [row for number in numbers for row in _write_documents(manifest.parent, kind, number)]
                write_csv(manifest, ("path", "writer", "document", "gender", "handedness"), rows)
    except OSError as error:
        raise ScribalError(f"Cannot write {manifest.parent}: {error}. Set SCRIBAL_CACHE to another folder.") from error
    return manifest


def _write_documents(folder: Path, kind: Kind, number: int) -> list[tuple[str, ...]]:
    hand = Hand.invent(np.random.default_rng(number), left_handed=number % 3 == 2)
    # Gender is dealt out in turn and has no effect on the writing: a classifier of it should score at chance.
    writer, traits = f"synthetic-{number + 1:03}", ("FM"[number % 2], "L" if hand.left_handed else "R")
    rows: list[tuple[str, ...]] = []
    for sheet in range(1, DOCUMENTS + 1):
        rng, document = np.random.default_rng([number, sheet]), f"{writer}-{sheet}"
        sitting = hand.sitting(rng)
        lines = [sitting.write_line(rng, LINE_PITCH * (index + 0.5)) for index in range(LINES)]
        if kind == "page":
            names = [f"{document}.png"]
            Image.fromarray(as_page(lines, hand.pen_width, rng)).save(folder / names[0], compress_level=1)
        else:
            names = [f"{document}-{index + 1}.inkml" for index in range(LINES)]
            for name, line in zip(names, lines, strict=True):
                (folder / name).write_text(as_inkml(line), encoding="utf-8")
        rows += [(name, writer, document, *traits) for name in names]
    return rows
