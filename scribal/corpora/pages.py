"""Page corpora in the cache: cropped to the handwriting, grey, and at one working scale."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from scribal.corpora.corpus import Corpus, load_corpus
from scribal.corpora.forms import handwritten_part
from scribal.corpora.manifest import Manifest, Sample, id_order
from scribal.errors import UnreadableFile
from scribal.files import digest
from scribal.formats.image import read_page
from scribal.pages.ink import stroke_width, with_dark_ink
from scribal.pages.scale import choose_scale, rescaled
from scribal.threads import MOST_THREADS

_PAGES_FOR_SCALE = 32


def corpus_scale(manifest: Manifest, stroke_pixels: float) -> float:
    """Measured on a few training pages."""
    samples = sorted(manifest.split("train"), key=lambda sample: id_order(sample.path))

    def pages() -> Iterator[np.ndarray]:
        for sample in samples[:: max(1, len(samples) // _PAGES_FOR_SCALE)]:
            with suppress(UnreadableFile):  # reported when the corpus is read
                yield _handwriting(manifest.root / sample.path, sample)

    return choose_scale(pages(), stroke_pixels)


def load_pages(manifest: Manifest, scale: float) -> Corpus:
    def decode(path: Path, sample: Sample) -> tuple[np.ndarray, str]:
        page = _handwriting(path, sample)
        working = rescaled(page, scale)
        if stroke_width(working) is None:
            raise UnreadableFile(path, "no handwriting was found on it")
        return working, digest(page.shape, page.tobytes())

    return load_corpus(manifest, decode, f"page at {scale}", MOST_THREADS)


def _handwriting(path: Path, sample: Sample) -> np.ndarray:
    return handwritten_part(with_dark_ink(read_page(path)), sample, path)
