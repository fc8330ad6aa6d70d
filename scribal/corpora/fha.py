"""SherlockNet's "FHA" pages (section V-A1), made after the split so that no sheet lands on both sides of it."""

from dataclasses import replace

import numpy as np

from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import Sample, grouped
from scribal.files import digest
from scribal.pages.layout import text_lines

Piece = tuple[Sample, tuple[slice, slice]]
_LEAST_WIDTH, _GAP = 800, 12  # pixels at the working scale


def spliced(corpus: Corpus, pages: int, lines: int, seed: int) -> Corpus:
    """For each writer and split, `pages` pages of `lines` rows, filled with their lines or words in random order."""
    plans: dict[Sample, list[list[Piece]]] = {}
    for (owner, split), samples in grouped(corpus.samples, lambda s: (s.writer or s.document, s.split)).items():
        pieces = [(sample, box) for sample in samples for box in text_lines(corpus.read(sample))]
        for number in range(1, pages + 1) if pieces else ():
            name, content = f"{owner}/{split}-{number}", digest([s.content for s in samples], lines, seed, number)
            order = np.random.default_rng(int(content, 16)).permutation(len(pieces))
            plans[replace(samples[0], path=name, document=name, content=content)] = _rows([pieces[i] for i in order])[
                :lines
            ]
    by_content = {sample.content: rows for sample, rows in plans.items()}
    derived = replace(corpus, samples=list(plans), read=lambda sample: _paste(by_content[sample.content], corpus))
    return derived.noting(f"Pages were spliced within each split: {pages} a writer, of up to {lines} lines")


def cropped(corpus: Corpus, lines: int) -> Corpus:
    """Each page down to its first `lines` lines."""
    sources = {digest(sample.content, lines): sample for sample in corpus.samples}

    def read(sample: Sample) -> np.ndarray:
        page = corpus.read(sources[sample.content])
        found = text_lines(page)
        return page[: found[lines - 1][0].stop] if len(found) > lines else page

    samples = [replace(sample, content=digest(sample.content, lines)) for sample in corpus.samples]
    return replace(corpus, samples=samples, read=read).noting(f"Pages were cropped to their first {lines} lines")


def _rows(pieces: list[Piece]) -> list[list[Piece]]:
    rows: list[list[Piece]] = []
    used = _LEAST_WIDTH
    for piece in pieces:
        width = piece[1][1].stop - piece[1][1].start + _GAP
        if used + width > _LEAST_WIDTH:
            rows.append([])
            used = 0
        rows[-1].append(piece)
        used += width
    return rows


def _paste(rows: list[list[Piece]], corpus: Corpus) -> np.ndarray:
    strips = [[corpus.read(sample)[box] for sample, box in row] for row in rows]
    paper = int(np.median([np.percentile(image, 75) for strip in strips for image in strip]))
    heights = [max(len(image) for image in strip) + _GAP for strip in strips]
    width = max(sum(image.shape[1] + _GAP for image in strip) for strip in strips)
    page, top = np.full((sum(heights) + _GAP, width + _GAP), paper, np.uint8), _GAP
    for strip, height in zip(strips, heights, strict=True):
        left = _GAP
        for image in strip:
            page[top : top + len(image), left : left + image.shape[1]] = image
            left += image.shape[1] + _GAP
        top += height
    return page
