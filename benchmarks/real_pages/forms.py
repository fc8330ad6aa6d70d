"""`scribal identify` on IAM's whole forms. One form of each writer is enrolled, and the other is put into a scene."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.real_pages.shares import share
from scribal.formats.image import read_page
from scribal.methods.default_page import DefaultPage
from scribal.methods.rootsift import RootSift
from scribal.pages import rescans
from scribal.recognition.examiner import Examiner
from scribal.recognition.sources import Answer

_TIMED_FORMS = 12


@dataclass(frozen=True)
class Form:
    path: Path
    writer: str
    boxes: list[list[int]]  # x, y, width and height of each handwritten line

    def lines(self) -> list[np.ndarray]:
        page = read_page(self.path)
        return [page[y : y + height, x : x + width] for x, y, width, height in self.boxes]

    def halves(self) -> tuple[np.ndarray, np.ndarray]:
        """Above and below the top of the middle line. The first has the printed prompt."""
        page, cut = read_page(self.path), self.boxes[len(self.boxes) // 2][1]
        return page[:cut], page[cut:]


def _skewed(form: Form, number: int) -> np.ndarray:
    return rescans.skewed(read_page(form.path), (-1) ** number * (5 + number % 11))


Scenery = Callable[[Form, int], np.ndarray]  # from a form and its number
SCENES: dict[str, Scenery] = {
    "as scanned": lambda form, _: read_page(form.path),
    "turned": lambda form, number: rescans.turned(read_page(form.path), 1 + number % 3),
    "skewed by 5 to 15 degrees": _skewed,
    "photographed": lambda form, _: rescans.photographed(read_page(form.path)),
}
WORKSHEETS: dict[str, Scenery] = {"three lines among print": lambda form, _: rescans.among_print(form.lines()[:3])}


def named_in(scenes: dict[str, Scenery], data: Path) -> Iterator[str]:
    known, questioned = _first_and_second_forms(data)
    with _enrolled(known) as identify:
        for name, scene in scenes.items():
            answers = identify(scene(form, number) for number, form in enumerate(questioned))
            pairs = list(zip(answers, questioned, strict=True))
            right = share(answer["writer"] == form.writer for answer, form in pairs)
            wrong = share(answer["writer"] not in (form.writer, None) for answer, form in pairs)
            first = share(_first_candidate(answer) == form.writer for answer, form in pairs)
            split = share(len(answer.get("hands", ())) > 1 for answer in answers)
            yield f"{name}: {right} named, {wrong} wrongly, {first} first, {split} split into hands"


def _first_candidate(answer: Answer) -> str | None:
    return answer["candidates"][0]["writer"] if answer["candidates"] else None


def named_hands(data: Path) -> Iterator[str]:
    """The top half of each form is joined to the bottom half of the next writer's."""
    known, questioned = _first_and_second_forms(data)
    pairs = list(zip(questioned, [*questioned[1:], questioned[0]], strict=True))
    with _enrolled(known) as identify:
        answers = identify(rescans.two_hands(above.halves()[0], below.halves()[1]) for above, below in pairs)
    named = [{hand["writer"] for hand in answer.get("hands", ())} - {None} for answer in answers]
    wanted = [{above.writer, below.writer} for above, below in pairs]
    yield (
        f"two hands: {share(len(answer.get('hands', ())) > 1 for answer in answers)} split, "
        f"{share(own >= both for own, both in zip(named, wanted, strict=True))} both named, "
        f"{share(own - both for own, both in zip(named, wanted, strict=True))} with a wrong name"
    )


def seconds_for_a_form(data: Path) -> Iterator[str]:
    """Of one core, from the file to its embedding."""
    cv2.setNumThreads(1)
    forms = _first_and_second_forms(data)[0]
    for method in (DefaultPage(), RootSift()):
        seconds = []
        for form in forms[:: len(forms) // _TIMED_FORMS]:
            start = time.thread_time()
            method.pool(method.features_of([[read_page(form.path)]]))
            seconds.append(time.thread_time() - start)
        yield f"{method.name}: {np.median(seconds):.3f} s a form"


def _first_and_second_forms(data: Path) -> tuple[list[Form], list[Form]]:
    def rows(name: str) -> list[list[str]]:
        lines = (data / "iam/ascii" / name).read_text(encoding="latin-1").splitlines()
        return [line.split() for line in lines if not line.startswith("#")]

    writers = {row[0]: row[1] for row in rows("forms.txt")}
    boxes: dict[str, list[list[int]]] = {}
    for row in rows("lines.txt"):
        boxes.setdefault(row[0].rpartition("-")[0], []).append([int(value) for value in row[4:8]])
    by_writer: dict[str, list[Form]] = {}
    for path in sorted((data / "iam/forms").iterdir()):
        by_writer.setdefault(writers[path.stem], []).append(Form(path, writers[path.stem], boxes[path.stem]))
    return [own[0] for own in by_writer.values()], [own[1] for own in by_writer.values() if len(own) > 1]


@contextmanager
def _enrolled(known: list[Form]) -> Iterator[Callable[[Iterable[np.ndarray]], list[Answer]]]:
    """Gives `identify` for pages in memory."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        rows = [f"{form.path.resolve()},{form.writer}" for form in known]
        (folder / "known.csv").write_text("\n".join(["path,writer", *rows]), encoding="utf-8")
        examiner = Examiner(folder / "writers.gallery")
        examiner.enroll(folder / "known.csv")

        def identify(pages: Iterable[np.ndarray]) -> list[Answer]:
            paths = []
            for number, page in enumerate(pages):
                paths.append(folder / f"{number}.bmp")
                cv2.imwrite(str(paths[-1]), page)
            return examiner.identify(*paths)

        yield identify
