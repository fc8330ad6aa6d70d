"""Runs `identify` and `verify` on a folder of hard cases, and prints each answer beside the right one.

CASES has `pages/known/<writer>/` and an `answers.csv` with the columns `file`, `other` and `right answer`.
"""

import csv
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from scribal.recognition.examiner import Examiner


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.cases", description=__doc__)
    parser.add_argument("cases", metavar="CASES", type=Path)
    root = parser.parse_args().cases
    with TemporaryDirectory() as folder:
        examiner = Examiner(Path(folder, "known.gallery"))
        examiner.enroll(root / "pages" / "known")
        for row in csv.DictReader((root / "answers.csv").read_text(encoding="utf-8").splitlines()):
            if row["other"]:
                answer = Examiner().verify(root / row["file"], root / row["other"])
                given = f"{answer['decision']}, log10 LR {answer['log10_lr']}"
            else:
                (answer,) = examiner.identify(root / row["file"])
                given = " and ".join(hand["writer"] or hand["decision"] for hand in answer.get("hands", [answer]))
            print(f"{row['file']} {row['other']} | {row['right answer']} | {given} | {answer.get('reason', '')}")


if __name__ == "__main__":
    main()
