"""How well handwriting is found on real pages. DATA holds the corpora, in the folders that docs/pages.md names."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.real_pages import archives, forms, lines
from scribal.allocator import keep_freed_memory

TABLES: dict[str, Callable[[Path], Iterator[str]]] = {
    "archives": archives.first_choices,
    **{name: partial(archives.on_clean_corpus, name) for name in ("iam-pages", "khatt", "cedar-and")},
    "icdar2013": archives.in_retrieval,
    "stains": archives.on_stained_paper,
    "scenes": partial(forms.named_in, forms.SCENES),
    "worksheets": partial(forms.named_in, forms.WORKSHEETS),
    "hands": forms.named_hands,
    "speed": forms.seconds_for_a_form,
    "lines": lines.found_lines,
    "splits": lines.split_pages,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real_pages", description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("tables", metavar="TABLE", nargs="+", choices=TABLES, help=", ".join(TABLES))
    options = parser.parse_args()
    keep_freed_memory()
    for name in options.tables:
        for row in TABLES[name](options.data):
            print(row, flush=True)


if __name__ == "__main__":
    main()
