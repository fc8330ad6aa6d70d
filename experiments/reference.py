"""Fits the reference population for pages on the open sets, and on generated lines of other scripts.

DATA holds `copiste`, `wills` and `old-hands`, each with a `closed.csv`. Only sums over many writers are stored.
"""

import csv
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageFont

from scribal.corpora.document import Document, as_page
from scribal.corpora.manifest import Sample
from scribal.corpora.synthetic.hand import Hand
from scribal.corpora.synthetic.rendering import as_page as rendered
from scribal.encoding.embeddings import LEAST_AMOUNT, Embeddings
from scribal.errors import ScribalError
from scribal.evaluation.excerpts import cut_out, describe_excerpts, excerpts_of, lines_in
from scribal.methods.default_page import DefaultPage
from scribal.pages import rescans
from scribal.pages.scale import rescaled
from scribal.pages.scenes import lettering
from scribal.pages.scenes.scene import Scene
from scribal.scoring.reference import WEIGHTS
from scribal.scoring.reference_fitting import Samples, fit_reference

SETS = ("copiste", "wills", "old-hands")
SOURCES = (
    "Copiste d'un jour (BAnQ; Aubin and Montmartin), Testaments de Poilus (Archives nationales and CREMMA), and "
    "HTRomance and CREMMA-MSS (Clérice, Chagué, Pinche and others), all under CC BY 4.0"
)
OTHER_SCRIPTS = ("arabic", "hebrew", "devanagari", "bengali", "tamil", "thai", "chinese", "japanese", "korean")
_FEWEST_MAIN_LINES = 5  # by the testator; on a page of a will with fewer, a judge or clerk often wrote most
_FONT_PACKAGES = "fonts-noto-core, fonts-wqy-microhei and fonts-klee"
_PAGES_PER_SCRIPT, _LINES_PER_PAGE, _LETTERS_PER_LINE = 8, 4, 30


def _binarised(page: np.ndarray) -> np.ndarray:
    return cv2.threshold(rescaled(page, 1.5), 0, 255, cv2.THRESH_OTSU)[1]


_RESCANS: list[Callable[[np.ndarray], np.ndarray]] = [
    _binarised,
    partial(rescans.with_pen, factor=1.4),
    partial(rescaled, scale=0.7),
    lambda page: _binarised(rescans.with_pen(page, 1.4)),
    lambda page: rescans.as_jpeg(rescans.skewed(page, 3), 30),
]


def samples_of(document: Document) -> dict[str, Document]:
    """The excerpts, and the last lines as another pen or scanner would give them."""
    excerpts = excerpts_of(document)
    last = cut_out(document, lines_in(document)[-4:])
    rescan = _RESCANS[int(as_page(document.parts[0]).sum()) % len(_RESCANS)]
    return excerpts | {"rescan": replace(last, parts=[rescan(as_page(part)) for part in last.parts])}


def open_samples(root: Path, cache: Path | None) -> tuple[Samples, np.ndarray]:
    """All the samples, and which of them are medieval."""
    batches, rows = [], []
    for name in SETS:
        listing = root / name / "closed.csv"
        if not listing.is_file():
            raise ScribalError(f"There is no {listing}. Give the folder that holds {', '.join(SETS)}.")
        listed = csv.DictReader(listing.read_text(encoding="utf-8").splitlines())
        pages = [page for page in listed if int(page.get("main_lines", _FEWEST_MAIN_LINES)) >= _FEWEST_MAIN_LINES]
        documents = [[Sample(page["path"])] for page in pages]
        for embeddings in describe_excerpts(DefaultPage(), root / name, documents, samples_of, cache).values():
            batches.append(embeddings)
            rows += [page | {"set": name} for page in pages]
    writers, sheets, sets = (np.array([row[column] for row in rows]) for column in ("writer", "document", "set"))
    samples = Samples(Embeddings.joined(batches), writers, sheets, sets)
    has_writing = samples.embeddings.amounts >= LEAST_AMOUNT
    return samples[has_writing], np.array([row.get("period") == "medieval" for row in rows])[has_writing]


def generated_script(name: str, font_folder: Path) -> Embeddings:
    """Pages of nonsense in that script, traced from fonts by a shaky pen."""
    script, rng = lettering.SCRIPTS[name], np.random.default_rng(0)
    fonts = sorted(file for pattern in script.fonts.split() for file in font_folder.rglob(f"{pattern}.[ot]t[fc]"))
    if not fonts:
        raise ScribalError(f"There is no font for {name} in {font_folder}. On Debian, install {_FONT_PACKAGES}.")
    pages = []
    for number in range(_PAGES_PER_SCRIPT):
        typeface = lettering.Typeface(script, ImageFont.truetype(fonts[number % len(fonts)], lettering.EM))
        lines = [lettering.penned_line(typeface, _LETTERS_PER_LINE, rng) for _ in range(_LINES_PER_PAGE)]
        pitch = max(len(line.image) for line in lines) + 10
        page = Scene.blank(pitch * (len(lines) + 2), max(line.image.shape[1] for line in lines) + 2 * pitch)
        for row, line in enumerate(lines, 1):
            page.paste(line, pitch, row * pitch)
        pages.append([page.image])
    embeddings = DefaultPage().describe(pages)
    return embeddings[embeddings.amounts >= LEAST_AMOUNT]


def probe() -> np.ndarray:
    """The vector of one synthetic page. The reference is out of date once this changes."""
    rng = np.random.default_rng(0)
    hand = Hand.invent(rng, left_handed=False)
    return DefaultPage().embed([[rendered([hand.write_line(rng, 6 + 12 * row) for row in range(4)], 0.4, rng)]])[0]


def main() -> None:
    parser = ArgumentParser("python -m experiments.reference", description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="the file to write (the one that ships)")
    parser.add_argument(
        "--fonts", type=Path, default=lettering.FONT_FOLDER, help="a folder with the other scripts' fonts"
    )
    parser.add_argument("--cache", type=Path, help="a folder that keeps the vectors; empty it if the features change")
    given = parser.parse_args()
    try:
        styles = {f"{name.capitalize()} script": generated_script(name, given.fonts) for name in OTHER_SCRIPTS}
        samples, is_medieval = open_samples(given.data, given.cache)
    except ScribalError as error:
        sys.exit(f"error: {error}")
    styles["a medieval book hand"] = samples.embeddings[is_medieval]
    reference = fit_reference(samples[~is_medieval], styles, SOURCES, probe())
    given.out.write_bytes(reference.as_bytes())
    print(f"Wrote {given.out}: {reference.writers} writers, {reference.curve}.")


if __name__ == "__main__":
    main()
