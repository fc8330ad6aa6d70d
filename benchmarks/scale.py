"""Commands on small and large jobs, with generated data: their time and peak memory."""

from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.generated_gallery import Population, write_gallery
from benchmarks.processes import SCRIBAL, median, usage_of
from benchmarks.timing import Bench
from scribal.corpora.document import Document
from scribal.corpora.synthetic import sheet_as_page
from scribal.corpora.synthetic.hand import Hand
from scribal.corpora.synthetic.rendering import as_inkml, as_page
from scribal.encoding.embeddings import Embeddings
from scribal.files import write_text
from scribal.formats.ink import Ink
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.ranking import best_writers, nearest_documents
from scribal.recognition.workspace import Workspace

_DOCUMENTS_PER_WRITER, _QUERIES = 4, 250
_A4 = 3508, 2480  # at 300 dpi


def growth(bench: Bench) -> Iterator[str]:
    for documents in _sizes(bench, (500, 5000, 100_000), least=100):
        yield from _gallery(bench.scratch / f"gallery{documents}", documents)
    for points in _sizes(bench, (10_000, 100_000), least=500):
        yield f"embed, {points:,} points in a recording: {usage_of(*SCRIBAL, *_recording(bench.scratch, points))}"


def memory(bench: Bench) -> Iterator[str]:
    """Full pages are described in small numbers, to show that memory stays level. The rest runs at full size."""
    page = _full_page()
    for count in _sizes(bench, (20, 100), least=2):
        folder = bench.scratch / f"pages{count}"
        for number in range(count):
            (folder / str(number // 10)).mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.roll(page, number, 1)).save(folder / str(number // 10) / f"{number}.jpg")
        usage = usage_of(*SCRIBAL, "enroll", folder, "--gallery", folder.with_suffix(".gallery"))
        yield f"enroll {count} full pages (synthetic): {usage}"

    writers, folder = max(4, round(bench.effort * 2000)), bench.scratch / "archive"
    Image.fromarray(page).save(example := bench.scratch / "example.png")
    for name, sheets in (("known", 10), ("questioned", 1)):
        for writer, sheet in product(range(writers), range(sheets)):
            (folder / name / str(writer)).mkdir(parents=True, exist_ok=True)
            (folder / name / str(writer) / f"{sheet}.png").touch()
    for command, name, count in (("enroll", "known", 10 * writers), ("identify", "questioned", writers)):
        arguments = command, folder / name, "--gallery", folder / "g"
        usage = usage_of("-m", "benchmarks.generated_gallery", example, writers, *arguments)
        yield f"{command} {count:,} pages by {writers:,} writers, with generated vectors in place of reading: {usage}"
    (folder / "g").unlink()


def _sizes(bench: Bench, sizes: Iterable[int], least: int) -> list[int]:
    return sorted({max(least, round(bench.effort * size)) for size in sizes})


def _full_page() -> np.ndarray:
    """A grey scan of 20 lines."""
    rng = np.random.default_rng(0)
    hand = Hand.invent(rng, left_handed=False)
    written = as_page([hand.write_line(rng, 10 * row + 6) for row in range(20)], hand.pen_width, rng)
    return np.array(Image.fromarray(written).resize(_A4[::-1], Image.Resampling.BICUBIC))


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
        runs = [usage_of(*SCRIBAL, command, page, "--gallery", folder / "g", *more) for page in pages]
        yield f"{command} one page, {job}: {median(runs)}"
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
    repeats, rows = np.divmod(np.arange(points), len(line.xy))
    xy = line.xy[rows] + np.outer(repeats, [0, np.ptp(line.xy[:, 1])])
    write_text(folder / "long.inkml", as_inkml(Ink(xy, np.arange(points) / 100, line.starts_stroke[rows])))
    return "embed", folder / "long.inkml", folder / "out.npz"
