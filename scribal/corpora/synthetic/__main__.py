"""Writes synthetic pages to try the `scribal` commands on: FOLDER/known/<writer>/ and FOLDER/questioned/."""

import argparse
from pathlib import Path

from PIL import Image

from scribal.corpora.synthetic import sheet_as_page

WRITERS = 24


def main() -> None:
    parser = argparse.ArgumentParser("python -m scribal.corpora.synthetic", description=__doc__)
    parser.add_argument("folder", type=Path)
    if (folder := parser.parse_args().folder).exists():
        parser.error(f"{folder} exists already; name a new folder")
    pages = {f"known/writer-{n + 1:02}/{sheet}.png": (n, sheet) for n in range(WRITERS) for sheet in (1, 2)}
    pages |= {"questioned/a.png": (2, 3), "questioned/b.png": (2, 4), "questioned/c.png": (WRITERS, 1)}
    for name, (number, sheet) in pages.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(sheet_as_page(number, sheet)).save(folder / name, compress_level=1)
    print(f"Wrote synthetic pages to {folder}. In questioned/, a and b are by writer-03, and c is by a stranger.")


if __name__ == "__main__":
    main()
