"""Top-1 of `default_page` on archives' pages, and on clean lines laid over real stained paper."""

import csv
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.real_pages.shares import share
from scribal.corpora.document import Document
from scribal.corpora.manifest import Sample, documents, read_manifest
from scribal.corpora.open_sets import open_pages
from scribal.encoding.embeddings import Embeddings
from scribal.formats.image import read_page
from scribal.methods.default_page import DefaultPage
from scribal.pages.rescans import on_paper
from scribal.scoring.backends import Backend

Files = Sequence[Sample]  # of one document


def first_choices(data: Path) -> Iterator[str]:
    """Every `train` page is enrolled. Only writers that the shipped weights never saw are questioned."""
    unseen = {page.path for page in open_pages(data) if page.held_out}
    for name in ("wills", "copiste", "old-hands"):
        root = data / name
        rows = csv.DictReader((root / "closed.csv").read_text(encoding="utf-8").splitlines())
        blank = {row["path"] for row in rows if row.get("main_lines") == "0"}  # envelopes and judges' notes
        known, questioned = _known_and_questioned(root)
        questioned = [files for files in questioned if files[0].path not in blank]
        right = _are_first(_enrolled(root, known), root, questioned)
        held_out = [
            is_right for is_right, files in zip(right, questioned, strict=True) if root / files[0].path in unseen
        ]
        yield f"{name}: {share(held_out)} of unseen writers' pages; {share(right)} of all"


def on_stained_paper(data: Path) -> Iterator[str]:
    """KHATT's questioned lines lie on DIBCO's pages, whose own ink is painted out. The enrolled ones are clean."""
    papers = []
    for mask in sorted((data / "dibco").glob("*_ink.png")):
        ink = cv2.dilate((read_page(mask) < 128).view(np.uint8), np.ones((7, 7), np.uint8))
        papers.append(cv2.inpaint(read_page(mask.with_name(mask.name.replace("_ink", ""))), ink, 2, cv2.INPAINT_TELEA))

    def stained(line: np.ndarray) -> np.ndarray:
        rng = np.random.default_rng(int(line.sum()))
        return on_paper(line, papers[rng.integers(len(papers))], rng)

    root = data / "khatt"
    known, questioned = _known_and_questioned(root)
    backend = _enrolled(root, known)
    yield f"khatt: {share(_are_first(backend, root, questioned))} clean"
    yield f"khatt: {share(_are_first(backend, root, questioned, stained))} on stained paper"


def _known_and_questioned(root: Path) -> tuple[list[Files], list[Files]]:
    manifest = read_manifest(root / "closed.csv")
    return list(documents(manifest.split("train")).values()), list(documents(manifest.split("test")).values())


def _described(root: Path, wanted: Sequence[Files], change: Callable[[np.ndarray], np.ndarray]) -> Embeddings:
    method = DefaultPage()

    def describe(batch: Sequence[Files]) -> Embeddings:
        read = [Document([change(read_page(root / file.path)) for file in files]) for files in batch]
        return method.pool(method.features_of(read))

    return Embeddings.joined(list(method.in_batches(wanted, describe)))


def _enrolled(root: Path, known: Sequence[Files]) -> Backend:
    embeddings, writers = _described(root, known, np.asarray), np.array([files[0].writer for files in known])
    return DefaultPage().backend().fit(embeddings[embeddings.amounts > 0], writers[embeddings.amounts > 0])


def _are_first(
    backend: Backend, root: Path, questioned: Sequence[Files], change: Callable[[np.ndarray], np.ndarray] = np.asarray
) -> list[bool]:
    """A page on which no handwriting is found counts as wrong."""
    embeddings = _described(root, questioned, change)
    firsts = [backend.writers[column] for column in backend.scores(embeddings).argmax(1)]
    outcomes = zip(firsts, questioned, embeddings.amounts, strict=True)
    return [amount > 0 and first == files[0].writer for first, files, amount in outcomes]
