"""Page corpora in the cache: cropped to the handwriting, grey, and at one working scale."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from scribal.corpora.cache import cached
from scribal.corpora.corpus import Corpus, load_corpus
from scribal.corpora.forms import handwritten_part
from scribal.corpora.manifest import Manifest, Sample, id_order
from scribal.errors import UnreadableFile
from scribal.files import digest
from scribal.formats.image import read_page
from scribal.pages.ink import stroke_width, with_dark_ink
from scribal.pages.scale import choose_scale, rescaled

_PAGES_FOR_SCALE = 32


def corpus_scale(manifest: Manifest) -> float:
    """Measured on a few training pages."""
    samples = sorted(manifest.split("train"), key=lambda sample: id_order(sample.path))

    def pages() -> Iterator[np.ndarray]:
        for sample in samples[:: max(1, len(samples) // _PAGES_FOR_SCALE)]:
            with suppress(UnreadableFile):  # reported when the corpus is read
                yield _handwriting(manifest.root / sample.path, sample)

    return choose_scale(pages())


def load_pages(manifest: Manifest, scale: float) -> Corpus:
    def decode(path: Path, sample: Sample) -> tuple[np.ndarray, str]:
        page = _handwriting(path, sample)
        working = rescaled(page, scale)
        if stroke_width(working) is None:
            raise UnreadableFile(path, "no handwriting was found on it")
        return working, digest(page.shape, page.tobytes())

    return load_corpus(manifest, decode, f"page at {scale}")


def cached_frames(
    corpus: Corpus, samples: list[Sample], frame: Callable[[np.ndarray], np.ndarray], variant: str
) -> Callable[[Sample], np.ndarray]:
    """`frame` of each page, computed once. `variant` names everything besides the pages that it depends on."""
    name = digest(variant, [sample.content for sample in samples])
    cache = cached(name, name, samples, lambda sample: (frame(corpus.read(sample)), sample.content), "Finding ink")
    rows = {sample: row for row, sample in enumerate(samples)}
    return lambda sample: cache[rows[sample]]


def _handwriting(path: Path, sample: Sample) -> np.ndarray:
    return handwritten_part(with_dark_ink(read_page(path)), sample, path)
