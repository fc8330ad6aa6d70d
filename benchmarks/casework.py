"""The training-free figures in docs/results.md, measured through `Examiner` on manifests that you give."""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import combinations, count
from pathlib import Path

import cv2
import numpy as np
from sklearn.metrics import adjusted_rand_score

from scribal.corpora.manifest import Manifest, Sample, documents, grouped, read_manifest
from scribal.files import write_csv
from scribal.formats.image import read_page
from scribal.pages.rescans import stained
from scribal.pages.scale import rescaled
from scribal.recognition.examiner import Examiner
from scribal.recognition.gallery import Gallery
from scribal.recognition.reading import Reader
from scribal.recognition.scorer import Hands, Scorer
from scribal.recognition.sources import documents_in


class Trial:
    def __init__(self, manifest: Manifest, scratch: Path) -> None:
        self.manifest, self.scratch, self.numbers = manifest, scratch, count()
        self.writer_of = {sample.document: sample.writer for sample in manifest.samples}
        self.known = manifest.split("enroll") or manifest.split("train")

    def source(self, samples: Iterable[Sample]) -> Path:
        path = self.scratch / f"{next(self.numbers)}.csv"
        rows = [(self.manifest.root.resolve() / s.path, s.writer, s.document) for s in samples]
        write_csv(path, ("path", "writer", "document"), rows)
        return path

    def enrolled(self, *batches: Iterable[Sample]) -> Examiner:
        examiner = Examiner(self.scratch / f"{next(self.numbers)}.gallery")
        for batch in batches:
            examiner.enroll(self.source(batch))
        return examiner

    def top1(self, examiner: Examiner, samples: Iterable[Sample]) -> str:
        answers = examiner.identify(self.source(samples))
        right = sum([c["writer"] for c in a["candidates"][:1]] == [self.writer_of[a["document"]]] for a in answers)
        return f"{right / len(answers):.2%} ({len(answers) - right} of {len(answers)} wrong)"

    def rescanned(self, change: Callable[[np.ndarray], np.ndarray]) -> Iterator[Sample]:
        for sample in self.manifest.split("test"):
            path = self.scratch / f"{next(self.numbers)}.jpg"
            cv2.imwrite(str(path), change(read_page(self.manifest.root / sample.path)))
            yield replace(sample, path=str(path))


def closed(trial: Trial, stress: bool = False) -> Iterator[str]:
    start, examiner = time.perf_counter(), trial.enrolled(trial.known)
    yield f"top-1 {trial.top1(examiner, trial.manifest.split('test'))} in {time.perf_counter() - start:.0f} s"
    if stress:
        yield f"stained {trial.top1(examiner, trial.rescanned(stained))}"
        yield f"two thirds the size {trial.top1(examiner, trial.rescanned(lambda page: rescaled(page, 2 / 3)))}"


def grown(trial: Trial) -> Iterator[str]:
    writers = list(grouped(trial.known, lambda sample: sample.writer).items())[:200]
    batches = [[s for _, own in writers[a:b] for s in own] for a, b in ((0, 2), (2, 20), (20, 200))]
    test = [sample for sample in trial.manifest.split("test") if sample.writer in dict(writers)]
    yield f"grown {trial.top1(trial.enrolled(*batches), test)}"
    yield f"at once {trial.top1(trial.enrolled(s for batch in batches for s in batch), test)}"


def strangers(trial: Trial) -> Iterator[str]:
    by_writer = sorted(grouped(trial.manifest.samples, lambda sample: sample.writer).items())
    writers = [
        [files for _, files in sorted(own.items())] for _, samples in by_writer if len(own := documents(samples)) > 1
    ]
    known = [own for index, own in enumerate(writers) if index % 3 != 2]
    examiner = trial.enrolled(file for own in known for files in own[:2] for file in files)
    further = examiner.identify(trial.source(file for own in known for files in own[2:] for file in files))
    named = [answer["writer"] == trial.writer_of[answer["document"]] for answer in further]
    yield f"known writers named {np.mean(named):.1%} of {len(named)}"
    # There are too many pairs for one `verify` each, so its stages are called directly.
    gallery = Gallery.load(Path(examiner.gallery or ""))
    unknown = documents_in(trial.source(file for own in writers[2::3] for files in own for file in files))
    readings = [reading for reading in Reader(gallery.kind).read_all(unknown) if reading.description]
    hands, scorer = Hands.of([r.description for r in readings if r.description]), Scorer(gallery.hands)
    threshold, _ = gallery.calibration.threshold(0.05, len(known))
    best = scorer.scores(hands, gallery.hands, gallery.owners).max(1)
    yield f"strangers answered unknown {np.mean(best <= threshold):.1%} of {len(best)}"
    scores, costs = scorer.scores(hands, hands), ([], [])  # type: ignore[var-annotated]
    for i, j in combinations(range(len(readings)), 2):
        same, ratio = (
            readings[i].document.writer == readings[j].document.writer,
            gallery.calibration.log10_ratio(scores[i, j]),
        )
        costs[same].append(np.log2(1 + 10 ** ((ratio or 0) * (-1 if same else 1))))
    yield f"Cllr {(np.mean(costs[0]) + np.mean(costs[1])) / 2:.3f}"


def clusters(trial: Trial) -> Iterator[str]:
    writers = grouped(trial.manifest.samples, lambda sample: sample.writer).values()
    answers = Examiner().cluster(trial.source(s for own in writers if len(documents(own)) >= 4 for s in own))
    truth, found = [trial.writer_of[a["document"]] for a in answers], [str(a["cluster"]) for a in answers]
    index = adjusted_rand_score(truth, found)
    yield f"adjusted Rand index {index:.3f} ({len(set(found))} hands, {len(set(truth))} writers)"


PROTOCOLS: dict[str, Callable[[Trial], Iterator[str]]] = {
    "closed": closed, "stress": lambda trial: closed(trial, stress=True),
    "grown": grown, "strangers": strangers, "clusters": clusters,
}  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("protocol", choices=PROTOCOLS)
    parser.add_argument("manifest", type=Path, help="with writer, document and split columns")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for line in PROTOCOLS[options.protocol](Trial(read_manifest(options.manifest), Path(scratch))):
            print(line, flush=True)


if __name__ == "__main__":
    main()
