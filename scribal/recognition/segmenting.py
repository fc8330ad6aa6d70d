"""`segment`: the lines of handwriting on each page and their hands, as answers, an overlay report and PAGE XML."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scribal.corpora.document import Document
from scribal.corpora.loader import Placement, load_page
from scribal.corpora.manifest import Sample
from scribal.files import write_text
from scribal.formats.image import read_page
from scribal.formats.page_xml import TextLine, as_page_xml, is_unedited_export
from scribal.methods.handwriting import absence_of, find_handwriting
from scribal.pages.segmentation.lines import Line
from scribal.progress import progress
from scribal.recognition.executors import Lost, mapped
from scribal.recognition.manifests import relative
from scribal.recognition.outputs import Output
from scribal.recognition.reading import Reader, Reading
from scribal.recognition.sources import Answer, Item, Source, picks_of
from scribal.recognition.workspace import Workspace
from scribal.reports.overlay import MOST_PICTURED, Overlay, overlay_of, write_overlay_report
from scribal.reports.wording import title_of

PAGE_XML = Output("a PAGE file", (".xml",), is_unedited_export)


@dataclass(frozen=True)
class _Task:
    item: Item
    is_pictured: bool
    targets: dict[Sample, Path]  # where each page's PAGE file goes, if they are wanted


@dataclass(frozen=True)
class _Page:
    answer: Answer
    overlay: Overlay | None = None
    export: tuple[Path, str] | None = None  # a PAGE file's path and text


def segment(
    workspace: Workspace, sources: Sequence[Source], split: str | None, report: Path | None, page_xml: Source | None
) -> list[Answer]:
    """An answer for each page. The pages of one document share their hands' numbers."""
    items = [_as_pages(item) for item in workspace.items(*sources, split=split)]
    reader = Reader(replace(workspace, model=None).bundle("page"), workspace.choices, workspace.scheduler)
    targets = _targets(items, Path(page_xml).expanduser()) if page_xml else [{} for _ in items]
    pages_before = np.cumsum([0, *(len(item.files) for item in items)])
    tasks = [
        _Task(reader.sendable(item), bool(report and before < MOST_PICTURED), own)
        for item, before, own in zip(items, pages_before, targets, strict=False)
    ]
    outcomes = mapped(_segmented, reader, tasks, len(tasks), reader.method, reader.scheduler)
    answers, overlays = [], []
    for item, outcome in zip(items, progress(outcomes, "Reading", len(items)), strict=True):
        pages = (
            [_failed(item, f"{title_of(item.label())}: {outcome.reason}.")] if isinstance(outcome, Lost) else outcome
        )
        for page in pages:
            if page.export:
                write_text(*page.export)
            answers.append(page.answer)
            overlays.append(page.overlay)
    if report:
        write_overlay_report(report, answers, overlays)
    return answers


def _as_pages(item: Item) -> Item:
    if item.kind == "pen":
        return Item.failed(
            item.path, f"{item.path}: a pen recording has no page to segment; give a scan or a photograph."
        )
    return item


def _targets(items: Sequence[Item], folder: Path) -> list[dict[Sample, Path]]:
    """The folder repeats the sources' subfolders. No two pages get one name, and no file of the user's is replaced."""
    parents = {(item.root / file.path).parent.resolve() for item in items for file in item.files}
    common = Path(os.path.commonpath(parents)) if parents else Path()
    taken: Counter[str] = Counter()
    targets: list[dict[Sample, Path]] = []
    for item in items:
        targets.append({})
        for file in item.files:
            image = Path(relative(item.root / file.path, common))
            name = str(image.with_suffix("")) + (f"-page{file.page}" if file.page else "")
            taken[name.casefold()] += 1
            copy = f" ({taken[name.casefold()]})" if taken[name.casefold()] > 1 else ""
            targets[-1][file] = PAGE_XML.checked(folder.absolute() / f"{name}{copy}.xml")
    return targets


def _segmented(reader: Reader, task: _Task) -> list[_Page]:
    reading = Reading(task.item)
    document = reader.loaded(reading)
    failures = [_failed(task.item, error) for error in reading.errors]
    return failures if document is None else [*_pages_of(document, reading, task), *failures]


def _failed(item: Item, error: str) -> _Page:
    return _Page(item.label() | {"rotation": None, "regions": [], "error": error})


def _pages_of(document: Document, reading: Reading, task: _Task) -> Iterator[_Page]:
    found, root = find_handwriting(document), task.item.root
    for part, file in enumerate(reading.files):
        lines = [
            (number, line)
            for number, hand in enumerate(found.hands)
            for line in hand.lines
            if line.part == part and document.hand in (None, number)
        ]
        placement = Placement.of(root, file)
        answer = task.item.label() if task.item.name is None else _label_in_document(task.item, file)
        answer["rotation"] = found.rotations[part]
        answer["regions"] = [{"box": placement.in_source(line.box), "hand": number} for number, line in lines]
        if not lines:
            answer["reason"] = absence_of(document) or "this page has none of the document's handwriting"
        overlay = export = None
        if task.is_pictured:
            outlines = [(number, line.polygon) for number, line in lines]
            overlay = overlay_of(load_page(root, file, colour=True), outlines)
        if target := task.targets.get(file):
            export = target, _as_page_xml(root / file.path, file, placement, found.rotations[part], lines)
        yield _Page(answer, overlay, export)


def _label_in_document(item: Item, file: Sample) -> Answer:
    folder = item.path.removesuffix(item.files[0].path)
    return item.label() | {"path": folder + file.path} | picks_of(file)


def _as_page_xml(
    image: Path, file: Sample, placement: Placement, rotation: float, lines: Sequence[tuple[int, Line]]
) -> str:
    """In the pixels of the whole page as a viewer shows it, whatever box was picked."""
    scale, origin = np.array([placement.x_scale, placement.y_scale]), np.array([placement.left, placement.top])
    width, height = np.rint(scale * read_page(image, file.page).shape[::-1]).astype(int).tolist()
    hands: dict[int, list[TextLine]] = {}
    for number, line in lines:
        hands.setdefault(number, []).append(TextLine(line.polygon * scale + origin, line.baseline * scale + origin))
    return as_page_xml(image.name, (width, height), rotation, hands)
