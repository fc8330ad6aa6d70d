"""The F-measure of `scribal clean --binary` on a folder of `DIBCO<year>_*.png` pages and their `*_ink.png` masks.

It also chooses the ink map's settings on all years but one and scores that one, so the figure is cross-validated.
"""

import argparse
import itertools
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np

from scribal.formats.image import read_page
from scribal.methods.sherlock.energy import clean
from scribal.pages.ink import ink_map

GRID = {"paper_strokes": (2.5, 4), "edge_share": (0.7, 0.8, 0.9), "seed_share": (1.0, 1.3)}


def f_measure(found: np.ndarray, truth: np.ndarray) -> float:
    return 200 * (found & truth).sum() / (found.sum() + truth.sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    masks = sorted(parser.parse_args().folder.glob("*_ink.png"))
    pages = [(read_page(mask.with_name(mask.name.replace("_ink", ""))), read_page(mask) < 128) for mask in masks]
    years = np.array([mask.name.partition("_")[0] for mask in masks])

    def scores(**settings: Any) -> np.ndarray:
        with patch("scribal.methods.sherlock.energy.ink_map", partial(ink_map, **settings)):
            return np.array([f_measure(clean(page, binary=True) == 0, truth) for page, truth in pages])

    otsu = [f_measure(cv2.threshold(page, 0, 1, cv2.THRESH_OTSU)[1] == 0, truth) for page, truth in pages]
    grid = np.array([scores(**dict(zip(GRID, values, strict=True))) for values in itertools.product(*GRID.values())])
    held_out = [grid[grid[:, years != year].mean(1).argmax(), years == year] for year in np.unique(years)]
    shipped = scores()
    print(f"Otsu {np.mean(otsu):.1f}; shipped {shipped.mean():.1f} (worst page {shipped.min():.1f})")
    print(f"cross-validated by year {np.concatenate(held_out).mean():.1f}")


if __name__ == "__main__":
    main()
