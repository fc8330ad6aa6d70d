"""The four openly licensed sets that the shipped segmenter learns from, and the part of each that it never sees.

A folder holds `copiste`, `wills` and `old-hands`, each with a `closed.csv` (path, writer, split) and an ALTO file by
each image, and `print-mixed`, with a `pages.csv` (path, collection, source) and beside each image a JSON list of
`{"kind": "hand" | "typed" | "print", "polygon": [[x, y], ...]}`.
"""

import csv
import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scribal.errors import ScribalError
from scribal.formats.image import read_page
from scribal.formats.page_xml import TextLine, read_layout
from scribal.pages.scenes.scene import HAND, PRINT, Scene

SETS = ("copiste", "wills", "old-hands", "print-mixed")
_KINDS = {"hand": HAND, "typed": PRINT, "print": PRINT}


@dataclass(frozen=True)
class OpenPage:
    path: Path
    collection: str  # one of SETS
    group: str  # its writer, or the book or file that it is from
    held_out: bool

    def scene(self) -> Scene:
        image = read_page(self.path)
        if self.collection == "print-mixed":
            listed = json.loads(self.path.with_suffix(".json").read_text(encoding="utf-8"))
            known = [line for line in listed if line["kind"] in _KINDS]
            return Scene(
                image, [TextLine(np.array(line["polygon"], float), None, _KINDS[line["kind"]]) for line in known]
            )
        lines = read_layout(self.path.with_suffix(".xml")).fitted_to(image.shape[1], image.shape[0])
        return Scene(image, [replace(line, zone=HAND) for line in lines])


def open_pages(root: Path) -> list[OpenPage]:
    """Held out: the writers with a `test` page in `copiste` and `wills`, and every other group of the rest."""
    pages = []
    for name in SETS:
        listing = root / name / ("pages.csv" if name == "print-mixed" else "closed.csv")
        if not listing.is_file():
            raise ScribalError(f"There is no {listing}. Give the folder that holds {', '.join(SETS)}.")
        rows = list(csv.DictReader(listing.read_text(encoding="utf-8").splitlines()))
        groups = [row.get("writer") or _source_document(row) for row in rows]
        if name in ("copiste", "wills"):
            held_out = {row["writer"] for row in rows if row["split"] == "test"}
        else:
            held_out = set(list(dict.fromkeys(groups))[1::2])
        for row, group in zip(rows, groups, strict=True):
            pages.append(OpenPage(root / name / row["path"], name, group, group in held_out))
    return pages


def _source_document(row: dict[str, str]) -> str:
    """Two collections number a document's pages in their file names; the others have a folder for each."""
    source = Path(row["source"])
    return source.stem[:-1] if row["collection"] in ("lectaurep", "nubis") else source.parent.as_posix()
