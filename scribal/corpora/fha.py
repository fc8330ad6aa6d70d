"""SherlockNet's "FHA" pages (section V-A1), made after the split so that no sheet lands on both sides of it."""

from dataclasses import replace

import numpy as np

from scribal.corpora.corpus import Corpus
from scribal.corpora.document import as_page
from scribal.corpora.manifest import Sample, grouped
from scribal.files import digest
from scribal.pages.layout import text_lines

Piece = tuple[Sample, tuple[slice, slice]]
_LEAST_WIDTH, _GAP = 800, 12  # pixels at the working scale


def spliced(corpus: Corpus, pages: int, lines: int, seed: int, scale: float = 1.0) -> Corpus:
    """For each writer and split, `pages` pages of `lines` rows, filled with their lines or words in random order.

    `scale` is the corpus's working scale, at which rows and gaps are measured.
    """
    gap, row_width = round(_GAP / scale), round(_LEAST_WIDTH / scale)
    plans: dict[Sample, list[list[Piece]]] = {}
    for (owner, split), samples in grouped(corpus.samples, lambda s: (s.writer or s.document, s.split)).items():
        pieces = [(sample, box) for sample in samples for box in text_lines(as_page(corpus.read(sample)))]
        for number in range(1, pages + 1) if pieces else ():
            name, content = f"{owner}/{split}-{number}", digest([s.content for s in samples], lines, seed, number)
            order = np.random.default_rng(int(content, 16)).permutation(len(pieces))
            rows = _rows([pieces[index] for index in order], row_width, gap)
            plans[replace(samples[0], path=name, document=name, content=content)] = rows[:lines]
    by_content = {sample.content: rows for sample, rows in plans.items()}
    derived = replace(corpus, samples=list(plans), read=lambda sample: _paste(by_content[sample.content], corpus, gap))
    return derived.noting(f"Pages were spliced within each split: {pages} a writer, of up to {lines} lines")


def cropped(corpus: Corpus, lines: int) -> Corpus:
    """Each page down to its first `lines` lines."""
    sources = {digest(sample.content, lines): sample for sample in corpus.samples}

    def read(sample: Sample) -> np.ndarray:
        page = as_page(corpus.read(sources[sample.content]))
        found = text_lines(page)
        return page[: found[lines - 1][0].stop] if len(found) > lines else page

    samples = [replace(sample, content=digest(sample.content, lines)) for sample in corpus.samples]
    return replace(corpus, samples=samples, read=read).noting(f"Pages were cropped to their first {lines} lines")


def _rows(pieces: list[Piece], row_width: int, gap: int) -> list[list[Piece]]:
    rows: list[list[Piece]] = []
    used = row_width
    for piece in pieces:
        width = piece[1][1].stop - piece[1][1].start + gap
        if used + width > row_width:
            rows.append([])
            used = 0
        rows[-1].append(piece)
        used += width
    return rows


def _paste(rows: list[list[Piece]], corpus: Corpus, gap: int) -> np.ndarray:
    sources = {sample: as_page(corpus.read(sample)) for sample in {sample for row in rows for sample, _ in row}}
    strips = [[sources[sample][box] for sample, box in row] for row in rows]
    paper = int(np.median([np.percentile(image, 75) for strip in strips for image in strip]))
    heights = [max(len(image) for image in strip) + gap for strip in strips]
    width = max(sum(image.shape[1] + gap for image in strip) for strip in strips)
    page, top = np.full((sum(heights) + gap, width + gap), paper, np.uint8), gap
    for strip, height in zip(strips, heights, strict=True):
        left = gap
        for image in strip:
            page[top : top + len(image), left : left + image.shape[1]] = image
            left += image.shape[1] + gap
        top += height
    return page
