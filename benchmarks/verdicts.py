"""How right the verdicts are on corpora that the reference population was not fitted on.

CORPORA holds `iam-pages`, `iam`, `icdar2013`, `khatt`, `vnondb` and `iam-ondb`. Settings are chosen on
`--split val`: the validation writers, and ICDAR 2013's experimental set. `test` is all the other writers.
"""

from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

from scribal.corpora.document import Document
from scribal.corpora.manifest import Sample, documents, read_manifest
from scribal.encoding.embeddings import LEAST_AMOUNT, Embeddings
from scribal.evaluation.casework import decisions_of, judge_for, pair_ratios, position_in_writer
from scribal.evaluation.excerpts import describe_excerpts, excerpts_of
from scribal.methods.registry import ready_method
from scribal.scoring.clustering import cluster_hands
from scribal.scoring.ratios import DECISIVE, cllr
from scribal.scoring.verdicts import Judge

PAGE, PEN = ready_method("default_page"), ready_method("default_pen")
MANIFESTS = {"iam-pages": "closed.csv", "icdar2013": "retrieval.csv", "khatt": "closed.csv"}
_DRAWS = 20
_ICDAR_PAGES, _KHATT_PARAGRAPHS = 240, 60  # the first so many
Files = Sequence[Sample]


@dataclass(frozen=True)
class Writings:
    levels: dict[str, Embeddings]  # for each amount of writing, a row for each document
    writers: np.ndarray
    sheets: np.ndarray
    splits: np.ndarray

    @property
    def pages(self) -> Embeddings:
        return self.levels["page"]

    def judge(self, rows: np.ndarray) -> Judge:
        """With these documents enrolled."""
        return judge_for(
            PAGE if "word" in self.levels else PEN, self.pages[rows], self.writers[rows], self.sheets[rows]
        )

    def writers_with(self, documents: int) -> np.ndarray:
        names, counts = np.unique(self.writers[self.pages.amounts >= LEAST_AMOUNT], return_counts=True)
        return names[counts >= documents]

    def draw(self, writers: np.ndarray, each: int, rng: np.random.Generator) -> np.ndarray:
        """The rows of so many documents by each."""
        usable = self.pages.amounts >= LEAST_AMOUNT
        return np.concatenate(
            [rng.permutation(np.flatnonzero(usable & (self.writers == own)))[:each] for own in writers]
        )


@dataclass(frozen=True)
class Corpora:
    root: Path
    split: str
    cache: Path | None

    def described(
        self, manifest: str, keep: Callable[[list[Files]], list[Files]] = list, pen: bool = False
    ) -> Writings:
        listing = read_manifest(self.root / manifest)
        return self.writings_of(listing.root, keep(list(documents(listing.samples).values())), pen)

    def writings_of(self, folder: Path, chosen: list[Files], pen: bool = False) -> Writings:
        method, cut = (PEN, whole) if pen else (PAGE, excerpts_of)
        labels = (np.array([getattr(files[0], name) for files in chosen]) for name in ("writer", "document", "split"))
        return Writings(describe_excerpts(method, folder, chosen, cut, self.cache), *labels)

    def of_split(self, listed: list[Files]) -> list[Files]:
        validating = {files[0].writer for files in listed if files[0].split == "val"}
        return [files for files in listed if (files[0].writer in validating) == (self.split == "val")]

    def arabic(self, listed: list[Files]) -> list[Files]:
        return self.of_split(listed)[:_KHATT_PARAGRAPHS]

    def english(self, listed: list[Files]) -> list[Files]:
        in_split = [files for files in listed if (files[0].split == "test") == (self.split == "test")]
        return [files for files in in_split if files[0].document.endswith(("_1", "_2"))][:_ICDAR_PAGES]


def whole(document: Document) -> dict[str, Document]:
    return {"page": document}


@cache
def pages_of(corpora: Corpora, name: str) -> Writings:
    keep = {"iam-pages": corpora.of_split, "icdar2013": corpora.english, "khatt": corpora.arabic}[name]
    return corpora.described(f"{name}/{MANIFESTS[name]}", keep)


def ratios(corpora: Corpora) -> None:
    """`verify` with no gallery, for all pairs. A pair without a ratio counts as a ratio of 1 in Cllr."""
    print("corpus, writing | with a ratio | Cllr | right verdict: one writer, two | wrong verdict: one writer, two")
    judge = Judge(PAGE.backend, PAGE.name)
    for name in MANIFESTS:
        writings = pages_of(corpora, name)
        for first, second in [(level, level) for level in writings.levels] + [("line", "page"), ("word", "page")]:
            sides = writings.levels[first], writings.levels[second]
            genuine, impostor = pair_ratios(judge, sides[0], writings.writers, sides[1])
            given = np.mean(~np.isnan(np.concatenate([genuine, impostor])))
            genuine, impostor = np.nan_to_num(genuine), np.nan_to_num(impostor)
            right = f"{np.mean(genuine >= DECISIVE):.1%}, {np.mean(impostor <= -DECISIVE):.1%}"
            wrong = f"{np.mean(genuine <= -DECISIVE):.2%}, {np.mean(impostor >= DECISIVE):.2%}"
            print(f"{name}, {first} and {second} | {given:.1%} | {cllr(genuine, impostor):.3f} | {right} | {wrong}")


def galleries(corpora: Corpora) -> None:
    """`identify` with one page enrolled for each writer. The strangers are all the writers who were left out."""
    print("corpus, writers | known: named, named wrongly, called unknown | strangers: named, called unknown")
    for name in MANIFESTS:
        writings = pages_of(corpora, name)
        for size in (size for size in (1, 3, 10, 100) if size < len(writings.writers_with(2))):
            print(f"{name}, {size} | {_tried_galleries(writings, size)}")


def hundred(corpora: Corpora) -> None:
    """As `galleries`, for 100 writers of IAM, which takes both splits."""
    print(f"iam-pages, 100 | {_tried_galleries(corpora.described('iam-pages/closed.csv'), 100)}")


def _tried_galleries(writings: Writings, size: int) -> str:
    rng = np.random.default_rng(0)
    known: Counter[str] = Counter()
    strangers: Counter[str] = Counter()
    for _ in range(max(3, min(40, 120 // size))):
        chosen = rng.choice(writings.writers_with(2), size, replace=False)
        enrolled = writings.draw(chosen, 1, rng)
        judge, is_known = writings.judge(enrolled), np.isin(writings.writers, chosen)
        known += _outcomes(judge, writings, np.setdiff1d(np.flatnonzero(is_known), enrolled))
        strangers += _outcomes(judge, writings, rng.permutation(np.flatnonzero(~is_known))[: 10 + size])
    return f"{_shares(known, 'right', 'wrong', 'unknown')} | {_shares(strangers, 'wrong', 'unknown')}"


def sittings(corpora: Corpora) -> None:
    """Pen files from a later day, alone and with IAM-OnDB's writers enrolled beside them to make 200."""
    own = corpora.described("vnondb/sittings.csv", pen=True)
    others = corpora.described(
        "iam-ondb/closed.csv", lambda listed: _first_of_writers(listed, 200 - len(set(own.writers))), pen=True
    )
    both = Writings(
        {"page": Embeddings.joined([own.pages, others.pages])},
        *(np.concatenate([getattr(own, name), getattr(others, name)]) for name in ("writers", "sheets", "splits")),
    )
    for writings in (own, both):
        is_later = writings.splits == "test"
        outcomes = _outcomes(writings.judge(np.flatnonzero(~is_later)), writings, np.flatnonzero(is_later))
        print(f"vnondb's later files, {len(set(writings.writers))} writers enrolled: {dict(outcomes)}")


def piles(corpora: Corpora) -> None:
    """`cluster` on random piles."""
    print("corpus, writers x documents | hands found | adjusted Rand index")
    for name in MANIFESTS:
        writings, rng = pages_of(corpora, name), np.random.default_rng(0)
        for writers, each in ((8, 1), (24, 1), (1, 2), (1, 9), (3, 2), (30, 2)):
            if len(candidates := writings.writers_with(each)) >= writers:
                draws = [
                    writings.draw(rng.choice(candidates, writers, replace=False), each, rng) for _ in range(_DRAWS)
                ]
                hands, index = np.mean([_sorted(writings, rows) for rows in draws], 0)
                print(f"{name}, {writers} x {each} | {hands:.2f} | {index:.3f}")


def several(corpora: Corpora) -> None:
    """`cluster` on IAM's writers with many pages, of both splits."""
    pile = corpora.described("iam-pages/several.csv")
    prolific, rng = _prolific_writers(corpora), np.random.default_rng(0)
    draws = [prolific.draw(rng.choice(prolific.writers_with(9), 1), 9, rng) for _ in range(_DRAWS)]
    print(f"iam-pages, 1 x 9 | {np.mean([_sorted(prolific, rows)[0] for rows in draws]):.2f} |")
    print("iam-pages/several.csv, all | {} | {:.3f}".format(*_sorted(pile, np.arange(len(pile.writers)))))


def _prolific_writers(corpora: Corpora) -> Writings:
    """Up to 12 pages by each writer who has nine, which is more than the manifests list."""
    folder, by_writer = corpora.root / "iam-pages", defaultdict(list)
    for line in (corpora.root / "iam" / "ascii" / "forms.txt").read_text(encoding="ascii").splitlines():
        if not line.startswith("#") and line.strip():
            form, writer = line.split()[:2]
            if (folder / f"{form}.png").is_file():
                by_writer[writer].append([Sample(f"{form}.png", writer)])
    return corpora.writings_of(folder, [page for own in by_writer.values() if len(own) >= 9 for page in own[:12]])


def _first_of_writers(listed: list[Files], count: int) -> list[Files]:
    is_first = position_in_writer(np.array([files[0].writer for files in listed])) == 0
    return [files for files, first in zip(listed, is_first, strict=True) if first and files[0].split == "train"][:count]


def _outcomes(judge: Judge, writings: Writings, rows: np.ndarray) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    for (decision, writer), truth in zip(
        decisions_of(judge, writings.pages[rows]), writings.writers[rows], strict=True
    ):
        outcomes[decision if decision != "named" else "right" if writer == truth else "wrong"] += 1
    return outcomes


def _shares(outcomes: Counter[str], *names: str) -> str:
    return ", ".join(f"{outcomes[name] / outcomes.total():.1%}" for name in names) + f" of {outcomes.total()}"


def _sorted(writings: Writings, rows: np.ndarray) -> tuple[int, float]:
    """The number of hands, and the adjusted Rand index."""
    labels = cluster_hands(PAGE.backend, writings.pages[rows]).labels
    return labels.max() + 1, adjusted_rand_score(writings.writers[rows], labels)


TABLES = {table.__name__: table for table in (ratios, galleries, hundred, sittings, piles, several)}


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.verdicts", description=__doc__)
    parser.add_argument("corpora", metavar="CORPORA", type=Path)
    parser.add_argument("--split", choices=("val", "test"), default="test")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--cache", type=Path, help="a folder that keeps the vectors; empty it if the features change")
    given = parser.parse_args()
    for name in given.tables:
        TABLES[name](Corpora(given.corpora, given.split, given.cache))
        print()


if __name__ == "__main__":
    main()
