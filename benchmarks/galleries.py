"""How well galleries answer on real pages: `search` in a pile, and `identify` when grown a page at a time."""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from scribal.corpora.manifest import read_manifest
from scribal.encoding.embeddings import Embeddings
from scribal.recognition.enrolment import Enrolment
from scribal.recognition.examiner import Examiner
from scribal.recognition.gallery.changes import SMALL
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.ranking import best_writers
from scribal.recognition.reading import embeddings_of


def search(manifest: Path, scratch: Path) -> Iterator[str]:
    """All pages are enrolled unnamed, and each that has a partner searches the rest."""
    writer_of = {sample.path: sample.writer for sample in read_manifest(manifest).samples}
    writers = list(writer_of.values())
    examiner = Examiner(scratch / "pile")
    examiner.enroll(manifest, unnamed=True)
    found = [
        [writer_of[match["path"]] for match in answer["matches"]] == [writer_of[answer["path"]]]
        for answer in examiner.search(manifest, top=1)
        if writers.count(writer_of[answer["path"]]) > 1
    ]
    yield f"a page's partner comes first for {sum(found)} of {len(found)} pages ({np.mean(found):.1%})"
    yield f"the gallery takes {(scratch / 'pile').stat().st_size / len(writers) / 1000:.0f} KB a page"


def growth(manifest: Path, scratch: Path) -> Iterator[str]:
    """The `train` rows are enrolled, and the `test` rows identified. Each page is described once."""
    examiner = Examiner(scratch / "at once")
    examiner.enroll(manifest, split="train")
    items = examiner.workspace.items(manifest, split="test")
    readings = [own for own in examiner.workspace.reader(items).read_all(items) if own.embedding is not None]
    queries, writers = embeddings_of(readings), [reading.item.writer for reading in readings]

    with examiner.workspace.open_gallery() as gallery:
        entries, bundle = gallery.all_entries(), gallery.bundle
        records = [replace(gallery.record_of(entry), embedding=gallery.embeddings([entry])) for entry in entries]
    records = [records[row] for row in np.random.default_rng(0).permutation(len(records))]
    # A small gallery fits everything anew after each change, so its order of arrival leaves no trace.
    for batch in (records[:SMALL], *([record] for record in records[SMALL:])):
        Enrolment(scratch / "grown", bundle).save_all(batch)
    for name in ("at once", "grown"):
        right = _right(scratch / name, queries, writers)
        yield f"{len(records)} pages, {name}: top-1 {right / len(items):.2%} of {len(items)} pages"


def _right(path: Path, queries: Embeddings, writers: Sequence[str]) -> int:
    with Gallery.load(path) as gallery:
        return sum(
            best[0][0] == writer for best, writer in zip(best_writers(gallery, queries, 1), writers, strict=True)
        )


def main(arguments: Sequence[str] | None = None) -> None:
    measures = {"search": search, "growth": growth}
    parser = argparse.ArgumentParser("python -m benchmarks.galleries", description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("manifest", type=Path, help="with a writer for each page")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        for row in measures[options.measure](options.manifest, Path(scratch)):
            print(row, flush=True)


if __name__ == "__main__":
    main()
