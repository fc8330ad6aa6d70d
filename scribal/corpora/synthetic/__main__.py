"""Writes synthetic pages to try the `scribal` commands on: FOLDER/known/<writer>/, questioned/ and box/."""

import argparse
from pathlib import Path

from PIL import Image

from scribal.corpora.synthetic import sheet_as_page
from scribal.formats.image import PDF_DPI

WRITERS = 24
BOX = (4, 9, 4, 13, 9, 4, 13, 20, 9, 13)  # who wrote each scan of the unsorted pile
BOUND = (20, 4, 20)  # and each page of its PDF


def main() -> None:
    parser = argparse.ArgumentParser("python -m scribal.corpora.synthetic", description=__doc__)
    parser.add_argument("folder", type=Path)
    if (folder := parser.parse_args().folder).exists():
        parser.error(f"{folder} exists already; name a new folder")
    pages = {f"known/writer-{n + 1:02}/{sheet}.png": (n, sheet) for n in range(WRITERS) for sheet in (1, 2)}
    pages |= {"questioned/a.png": (2, 3), "questioned/b.png": (2, 4), "questioned/c.png": (WRITERS, 1)}
    pages |= {f"box/scan-{place + 1:02}.png": (number, 10 + place) for place, number in enumerate(BOX)}
    for name, (number, sheet) in pages.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(sheet_as_page(number, sheet)).save(folder / name, compress_level=1)
    bound = [Image.fromarray(sheet_as_page(number, 30 + place)) for place, number in enumerate(BOUND)]
    blank = Image.new("L", bound[0].size, "white")
    bound[0].save(folder / "box/bound.pdf", save_all=True, append_images=[*bound[1:], blank], resolution=PDF_DPI)
    print(f"Wrote synthetic pages to {folder}. In questioned/, a and b are by writer-03, and c is by a stranger.")
    print(f"box/ is a pile in {len(set(BOX))} hands.")


if __name__ == "__main__":
    main()
