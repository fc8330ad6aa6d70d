"""Commands on small and large jobs, with generated data: their CPU time and peak memory."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.file_speed import SCRIBAL
from benchmarks.generated_gallery import Population, write_gallery
from benchmarks.timing import Bench, output_of
from scribal.corpora.document import Document
from scribal.corpora.synthetic import sheet_as_page
from scribal.corpora.synthetic.hand import Hand
from scribal.corpora.synthetic.rendering import as_inkml
from scribal.encoding.embeddings import Embeddings
from scribal.files import write_text
from scribal.formats.ink import Ink
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.ranking import best_writers, nearest_documents
from scribal.recognition.workspace import Workspace

_DOCUMENTS_PER_WRITER, _QUERIES = 4, 250
# A process inherits its parent's peak, so a small one starts the command.
_USAGE = """
import resource, subprocess, sys
subprocess.check_call(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def growth(bench: Bench) -> Iterator[str]:
    for documents in (500, 5000, 100_000):
        yield from _gallery(bench.scratch / f"gallery{documents}", max(24, round(bench.effort * documents)))
    for points in (10_000, 100_000):
        points = max(500, round(bench.effort * points))
        yield f"embed, {points:,} points in a recording: {_worded(*_usage(*_recording(bench.scratch, points)))}"


def _gallery(folder: Path, documents: int) -> Iterator[str]:
    folder.mkdir()
    pages = [folder / f"{number}.png" for number in range(3)]
    for number, path in enumerate(pages):
        Image.fromarray(sheet_as_page(number, 1)).save(path)
    bundle, writers = Workspace().bundle("page"), documents // _DOCUMENTS_PER_WRITER
    population = Population(bundle.model.describe([[sheet_as_page(0, 2)]]), writers + _QUERIES)
    scrap = Document([sheet_as_page(0, 2)[:100, :300]])
    write_gallery(folder / "g", bundle, population, np.arange(documents) % writers, scrap)

    job = f"{documents:,} documents by {writers:,} writers in the gallery (generated)"
    for command, *more in (("identify",), ("search",), ("enroll", "--writer=new")):
        runs = [_usage(command, page, "--gallery", folder / "g", *more) for page in pages]
        yield f"{command} one page, {job}: {_worded(*np.median(runs, axis=0))}"
    enrolled, strangers = np.arange(_QUERIES) % writers, writers + np.arange(_QUERIES)
    yield from _agreement(folder / "g", population.documents(np.concatenate([enrolled, strangers])), job)
    (folder / "g").unlink()


def _agreement(path: Path, queries: Embeddings, job: str) -> Iterator[str]:
    """The first half of the queries are by enrolled writers."""
    with Gallery.load(path) as gallery:
        for command, rank in (("identify", best_writers), ("search", nearest_documents)):
            quick, exact = ([best[0][0] for best in rank(gallery, queries, 5, exact)] for exact in (False, True))
            same = [one == other for one, other in zip(quick, exact, strict=True)]
            enrolled, strangers = np.reshape(same, (2, -1)).mean(1)
            shares = f"{enrolled:.1%} of {_QUERIES} queries by enrolled writers and {strangers:.1%} by strangers"
            yield f"{command}, {job}: the first answer is an exact search's for {shares}"


def _recording(folder: Path, points: int) -> tuple[object, ...]:
    rng = np.random.default_rng(0)
    line = Hand.invent(rng, left_handed=False).write_line(rng, 6)
    rows = np.arange(points) % len(line.xy)
    write_text(folder / "long.inkml", as_inkml(Ink(line.xy[rows], np.arange(points) / 100, line.starts_stroke[rows])))
    return "embed", folder / "long.inkml", folder / "out.npz"


def _usage(*arguments: object) -> tuple[float, float]:
    """CPU seconds and gigabytes, with Python's start."""
    seconds, peak = output_of("-c", _USAGE, sys.executable, *SCRIBAL, *arguments).split()[-2:]
    return float(seconds), int(peak) / (1e9 if sys.platform == "darwin" else 1e6)


def _worded(seconds: float, gigabytes: float) -> str:
    return f"{seconds:.2f} CPU s, at most {gigabytes:.2f} GB"
