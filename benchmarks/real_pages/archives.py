"""Top-1 of `default_page` on archives' pages, on clean corpora, and on clean lines laid over real stained paper."""

import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from benchmarks.real_pages.shares import share
from scribal.corpora.manifest import Sample, documents, read_manifest
from scribal.corpora.open_sets import open_pages
from scribal.encoding.embeddings import Embeddings
from scribal.formats.image import read_page
from scribal.methods.base import Method
from scribal.methods.default_page import DefaultPage
from scribal.methods.rootsift import RootSift
from scribal.pages.rescans import on_paper
from scribal.scoring.backends import Backend

Files = Sequence[Sample]  # of one document
Change = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Trial:
    """A method on a manifest. A document in which no handwriting is found counts as wrong."""

    method: Method
    manifest: Path

    def documents(self, split: str) -> list[list[Sample]]:
        return list(documents(read_manifest(self.manifest).split(split)).values())

    def described(self, wanted: Sequence[Files], change: Change = np.asarray) -> Embeddings:
        def describe(batch: Sequence[Files]) -> Embeddings:
            pages = [[change(read_page(self.manifest.parent / file.path)) for file in files] for files in batch]
            return self.method.pool(self.method.features_of(pages))

        return Embeddings.joined(list(self.method.in_batches(wanted, describe)))

    def enrolled(self) -> Backend:
        known = self.documents("train")
        embeddings, writers = self.described(known), np.array([files[0].writer for files in known])
        return self.method.backend().fit(embeddings[embeddings.amounts > 0], writers[embeddings.amounts > 0])

    def are_first(self, backend: Backend, questioned: Sequence[Files], change: Change = np.asarray) -> np.ndarray:
        embeddings = self.described(questioned, change)
        firsts = np.array(backend.writers)[backend.scores(embeddings).argmax(1)]
        return (firsts == [files[0].writer for files in questioned]) & (embeddings.amounts > 0)


def first_choices(data: Path) -> Iterator[str]:
    """Every `train` page is enrolled. Unseen writers are those that the shipped weights never saw."""
    unseen = {page.path for page in open_pages(data) if page.held_out}
    for name in ("wills", "old-hands", "copiste"):
        trial = Trial(DefaultPage(), data / name / "closed.csv")
        rows = csv.DictReader(trial.manifest.read_text(encoding="utf-8").splitlines())
        not_theirs = {row["path"] for row in rows if row.get("main_lines") == "0"}
        questioned = [files for files in trial.documents("test") if files[0].path not in not_theirs]
        right = trial.are_first(trial.enrolled(), questioned)
        is_unseen = [data / name / files[0].path in unseen for files in questioned]
        yield f"{name}: {share(right[is_unseen])} of unseen writers' pages; {share(right)} of all"


def on_clean_corpus(name: str, data: Path) -> Iterator[str]:
    """Beside `rootsift`, which takes all ink."""
    for method in (DefaultPage(), RootSift()):
        trial = Trial(method, data / name / "closed.csv")
        yield f"{name}, {method.name}: {share(trial.are_first(trial.enrolled(), trial.documents('test')))}"


def in_retrieval(data: Path) -> Iterator[str]:
    """Each of ICDAR 2013's benchmark pages searches the others."""
    for method in (DefaultPage(), RootSift()):
        trial = Trial(method, data / "icdar2013/retrieval.csv")
        pages = trial.documents("test")
        embeddings, writers = trial.described(pages), np.array([files[0].writer for files in pages])
        scores = trial.enrolled().pair_scores(embeddings, embeddings)
        np.fill_diagonal(scores, -np.inf)
        yield f"icdar2013, {method.name}: {share((writers[scores.argmax(1)] == writers) & (embeddings.amounts > 0))}"


def on_stained_paper(data: Path) -> Iterator[str]:
    """KHATT's questioned lines lie on DIBCO's pages, whose own ink is painted out. The enrolled ones are clean."""
    papers = []
    for mask in sorted((data / "dibco").glob("*_ink.png")):
        ink = cv2.dilate((read_page(mask) < 128).view(np.uint8), np.ones((7, 7), np.uint8))
        papers.append(cv2.inpaint(read_page(mask.with_name(mask.name.replace("_ink", ""))), ink, 2, cv2.INPAINT_TELEA))

    def stained(line: np.ndarray) -> np.ndarray:
        rng = np.random.default_rng(int(line.sum()))
        return on_paper(line, papers[rng.integers(len(papers))], rng)

    trial = Trial(DefaultPage(), data / "khatt/closed.csv")
    backend, questioned = trial.enrolled(), trial.documents("test")
    yield f"khatt: {share(trial.are_first(backend, questioned))} clean"
    yield f"khatt: {share(trial.are_first(backend, questioned, stained))} on stained paper"
