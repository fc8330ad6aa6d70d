"""Everything that the `scribal` commands do, for Python. Each method returns what its command's `--json` prints.

Each job has a module of its own, imported when it is first used, so that a command loads only what it needs.
"""

from collections.abc import Sequence
from pathlib import Path

from scribal.corpora.columns import parse_box
from scribal.errors import ScribalError
from scribal.recognition.gallery.database import is_gallery
from scribal.recognition.outputs import REPORT
from scribal.recognition.sources import Answer, Choices, Source
from scribal.recognition.workspace import Workspace
from scribal.scoring.thresholds import DEFAULT_FALSE_ACCEPT_RATE


class Examiner:
    """`model` is a method's name or a bundle's folder; a gallery remembers the one it was made with.

    `y_up` is for pen CSV. `whole_page`, `layout`, `page`, `box` (x, y, width, height) and `hand` overrule what would
    be found on each page. With `scheduler`, documents are described on that Dask cluster.
    """

    def __init__(
        self,
        gallery: Source | None = None,
        model: Source | None = None,
        y_up: bool = False,
        *,
        whole_page: bool = False,
        layout: bool = False,
        page: int | None = None,
        box: Sequence[float] | str | None = None,
        hand: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        corners = None if box is None else parse_box(box if isinstance(box, str) else " ".join(map(str, box)))
        if box is not None and corners is None:
            raise ScribalError(f"{box} is not a box. Write x,y,width,height in pixels.")
        if (page is not None and page < 1) or (hand is not None and hand < 0):
            raise ScribalError("Pages are counted from 1, and hands from 0.")
        if whole_page and (layout or hand):
            raise ScribalError("--whole-page takes all ink, so it cannot go with --layout or --hand. Give one.")
        path = None if gallery is None else Path(gallery).expanduser()
        self.workspace = Workspace(path, model, Choices(y_up, whole_page, layout, page, corners, hand), scheduler)

    def enroll(
        self, source: Source, split: str | None = None, writer: str | None = None, unnamed: bool = False
    ) -> Answer:
        """A source that is a gallery is merged in."""
        from scribal.recognition.enrolment import enroll
        from scribal.recognition.merging import merge

        if split is None and is_gallery(Path(source).expanduser()):
            return merge(self.workspace, Path(source).expanduser(), writer, unnamed)
        return enroll(self.workspace, source, split, writer, unnamed)

    def remove(self, writer: str | None = None, document: Source | None = None, page: int | None = None) -> Answer:
        from scribal.recognition.upkeep import remove

        return remove(self.workspace.gallery_path(), writer, document, page)

    def rename(self, old: str, new: str) -> Answer:
        from scribal.recognition.upkeep import rename_writer

        return rename_writer(self.workspace.gallery_path(), old, new)

    def reindex(self, originals: Sequence[Source] = ()) -> Answer:
        """`originals` are folders in which to look for the files of a gallery of format 1."""
        from scribal.recognition.reindexing import reindex

        return reindex(self.workspace, originals)

    def inspect(self, file: Source | None = None) -> Answer:
        """A gallery, by default this one, or a page or pen file."""
        from scribal.recognition.inspection import inspect

        return inspect(self.workspace.gallery_path() if file is None else Path(file).expanduser())

    def identify(
        self,
        *sources: Source,
        split: str | None = None,
        false_accept_rate: float = DEFAULT_FALSE_ACCEPT_RATE,
        top: int = 5,
        report: Source | None = None,
    ) -> list[Answer]:
        from scribal.recognition.identification import identify

        return identify(self.workspace, sources, split, false_accept_rate, top, self._report(report, *sources))

    def verify(
        self, first: Source, second: Source | None = None, report: Source | None = None, writer: str | None = None
    ) -> Answer:
        """`first` against `second`, or against all of an enrolled writer's documents."""
        from scribal.recognition.verification import verify

        return verify(self.workspace, first, second, writer, self._report(report, first, second))

    def search(
        self, *sources: Source, split: str | None = None, top: int = 10, report: Source | None = None
    ) -> list[Answer]:
        from scribal.recognition.searching import search

        return search(self.workspace, sources, split, top, self._report(report, *sources))

    def cluster(
        self,
        source: Source,
        split: str | None = None,
        *,
        hands: int | None = None,
        report: Source | None = None,
        table: Source | None = None,
        into: Source | None = None,
    ) -> list[Answer]:
        """`report` is the review page, `table` a CSV manifest, and `into` a new folder with one folder a hand."""
        from scribal.recognition.piles import cluster

        return cluster(self.workspace, source, split, hands, self._report(report, source), table, into)

    def segment(
        self, *sources: Source, split: str | None = None, report: Source | None = None, page_xml: Source | None = None
    ) -> list[Answer]:
        """`page_xml` is a folder, which gets a PAGE file for each page."""
        from scribal.recognition.segmenting import segment

        return segment(self.workspace, sources, split, self._report(report, *sources), page_xml)

    def embed(self, source: Source, split: str | None = None) -> list[Answer]:
        """Each document's label and `vector`, before any gallery's whitening; None where there is none."""
        items = self.workspace.items(source, split=split)
        answers = []
        for reading in self.workspace.reader(items).read_each(items):
            if reading.embedding is None:
                answers.append(reading.as_failure() | {"vector": None})
            else:
                answers.append(reading.label() | {"vector": reading.embedding.vectors[0]})
        return answers

    def _report(self, report: Source | None, *inputs: Source | None) -> Path | None:
        return None if report is None else REPORT.checked(report, (*inputs, self.workspace.gallery))
