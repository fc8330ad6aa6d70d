"""The CPU time of `identify --report` on a long PDF, against that of `identify` alone.

PAGES is a folder of scans. Each of the first so many is enrolled as a writer, and as many more make the PDF.
"""

import shutil
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from benchmarks.processes import SCRIBAL, usage_of
from scribal.recognition.examiner import Examiner


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.report_cost", description=__doc__)
    parser.add_argument("pages", metavar="PAGES", type=Path)
    parser.add_argument("--count", type=int, default=12)
    given = parser.parse_args()
    scans = sorted(given.pages.glob("*.png"))[: 2 * given.count]
    with TemporaryDirectory() as folder:
        known, gallery, pdf, report = (Path(folder, name) for name in ("known", "g", "pages.pdf", "r.html"))
        for scan in scans[::2]:
            (known / scan.stem).mkdir(parents=True)
            shutil.copy(scan, known / scan.stem)
        Examiner(gallery).enroll(known)
        first, *rest = (Image.open(scan).convert("L") for scan in scans[1::2])
        first.save(pdf, save_all=True, append_images=rest, resolution=300)
        command = [*SCRIBAL, "identify", str(pdf), "--gallery", str(gallery)]
        usage_of(*command, "--page", 1)  # Python compiles the source once
        plain, reported = usage_of(*command), usage_of(*command, "--report", str(report))
    print(f"{given.count} pages: {plain.cpu_seconds:.1f} CPU s, and {reported.cpu_seconds:.1f} with a report")


if __name__ == "__main__":
    main()
