"""Reads and describes many documents. A bad file is recorded and never stops the rest."""

import hashlib
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from scribal.corpora.document import Box, Document, Part, Region, as_ink
from scribal.corpora.loader import Placement, as_document, load_page, load_part
from scribal.corpora.manifest import Sample
from scribal.encoding.embeddings import LEAST_AMOUNT, Embeddings
from scribal.errors import ScribalError, UnreadableFile
from scribal.files import digest
from scribal.formats import Kind
from scribal.formats.ink import Ink
from scribal.formats.page_xml import layout_beside
from scribal.methods.base import Method
from scribal.pen.scribbles import why_not_handwriting
from scribal.progress import progress
from scribal.recognition.bundle import Bundle
from scribal.recognition.executors import Lost, mapped
from scribal.recognition.gallery.handwriting import kept
from scribal.recognition.sources import Answer, Choices, Item
from scribal.reports.wording import title_of
from scribal.threads import MOST_THREADS

Extra = Callable[[Method, Document], Any]  # more work on a document while it is in memory
TOO_LITTLE_INK = "there is too little ink to judge by; give at least a few words"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class HandReading:
    """One of the hands on a document."""

    number: int  # 0 wrote most
    embedding: Embeddings | None  # one row; None if it wrote too little
    lines: list[Region]  # in the pixels of the loaded pages; see `Reading.in_source`


@dataclass
class Reading:
    item: Item
    embedding: Embeddings | None = None  # one row; None if nothing could be read, or too little
    errors: list[str] = field(default_factory=list)  # one for each file that could not be read
    reason: str = ""  # why what was read gave no embedding
    no_handwriting: bool = False  # the reason is that the finder saw none, which is an answer and no failure
    hands: list[HandReading] = field(default_factory=list)  # with `Reader.each_hand`, if several were found
    digest: str = ""  # `Document.digest`
    part_digests: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)  # by which a gallery recognises it; see `keys_of`
    files: list[Sample] = field(default_factory=list)  # those that could be read: one for each part
    hashes: dict[str, str] = field(default_factory=dict)  # each file's SHA-256
    handwriting: bytes | None = None  # as a gallery keeps it
    extra: Any = None

    def label(self) -> Answer:
        return self.item.label() | ({"error": " ".join(self.errors)} if self.errors else {})

    def as_failure(self) -> Answer:
        """Its label, for a job that cannot do without handwriting."""
        shortage = [f"{title_of(self.item.label())}: {self.reason}."] if self.reason else []
        return self.item.label() | {"error": " ".join(self.errors + shortage)}

    def in_source(self, part: int, box: Box | Sequence[float]) -> list[int]:
        """A box on one of the document's pages, in the pixels of the page as a viewer shows the file."""
        return Placement.of(self.item.root, self.files[part]).in_source(box)


@dataclass(frozen=True)
class Reader:
    bundle: Bundle
    choices: Choices = Choices()
    scheduler: str | None = None  # a Dask cluster's address; None: threads
    keeps_handwriting: bool = False
    each_hand: bool = False  # fills `Reading.hands`

    @property
    def method(self) -> Method:
        return self.bundle.model

    def read_all(self, items: Sequence[Item], extra: Extra | None = None) -> list[Reading]:
        return list(self.read_each(items, extra))

    def read_each(self, items: Sequence[Item], extra: Extra | None = None) -> Iterator[Reading]:
        """In the items' order, with few documents in memory at a time."""
        tasks = [self.sendable(item) for item in items]
        outcomes = mapped(_read, (self, extra), tasks, len(items), self.method, self.scheduler)
        for item, outcome in zip(items, progress(outcomes, "Reading", len(items)), strict=True):
            if isinstance(outcome, Lost):
                yield Reading(item, errors=[f"{title_of(item.label())}: {outcome.reason}."])
            else:
                yield replace(outcome, item=item)

    def sendable(self, item: Item) -> Item:
        """A cluster's machines share the files, but not the working folder."""
        return replace(item, root=item.root.absolute()) if self.scheduler else item

    def load(self, item: Item) -> Document:
        """The document itself, without any file that cannot be read."""
        reading = Reading(item)
        if (document := self.loaded(reading)) is None:
            raise ScribalError(" ".join(reading.errors))
        return document

    def colour_pages(self, item: Item) -> list[np.ndarray]:
        """(height, width, 3) for each of the document's pages."""
        return [load_page(item.root, file, colour=True) for file in item.files]

    def read(self, item: Item, extra: Extra | None = None) -> Reading:
        reading = Reading(item)
        if (document := self.loaded(reading)) is None:
            return reading
        reading.part_digests = document.part_digests
        reading.digest = reading.part_digests[0] if len(document.parts) == 1 else document.digest
        reading.keys = keys_of(document, reading.digest)
        reading.embedding, reading.reason = described(self.method, document)
        reading.no_handwriting = reading.embedding is None and _has_no_handwriting(self.method, document)
        if self.each_hand:
            reading.hands = _hands_of(self.method, document, reading.embedding)
        if self.keeps_handwriting and reading.embedding is not None:
            reading.handwriting = kept(self.method, document, float(reading.embedding.sizes[0]))
        if extra:
            reading.extra = extra(self.method, document)
        return reading

    def loaded(self, reading: Reading) -> Document | None:
        """Failures and hashes go into `reading`."""
        item = reading.item
        if item.problem:
            reading.errors.append(item.problem)
            return None
        parts: list[Part] = []
        lines: list[Region] = []
        for file in item.files:
            try:
                part = load_part(item.root, file, self.method.kind, self.choices.y_up)
                reading.hashes[file.path] = sha256_of(item.root / file.path)
                if self.choices.layout and self.method.kind == "page":
                    lines += _lines_beside(item.root, file, len(parts))
                parts.append(part)
                reading.files.append(file)
            except UnreadableFile as error:
                reading.errors.append(f"{error}.")
        if not parts:
            return None
        return replace(as_document(item.files, parts), whole_page=self.choices.whole_page, given_lines=lines)


def described(method: Method, document: Document) -> tuple[Embeddings | None, str]:
    """The document's embedding, or else why it has none."""
    if document.kind == "pen" and (objection := why_not_handwriting([as_ink(part) for part in document.parts])):
        return None, f"it is not handwriting: {objection}"
    embedding = method.pool(method.features_of([document]))
    if embedding.amounts[0] >= LEAST_AMOUNT:
        return embedding, ""
    if not method.uses_finder(document):
        return None, TOO_LITTLE_INK
    from scribal.methods.handwriting import absence_of  # pen files do without OpenCV, which is slow to import

    return None, absence_of(document) or TOO_LITTLE_INK


def _has_no_handwriting(method: Method, document: Document) -> bool:
    if not method.uses_finder(document):
        return False
    from scribal.methods.handwriting import find_handwriting

    return not find_handwriting(document).hands


def _hands_of(method: Method, document: Document, main: Embeddings | None) -> list[HandReading]:
    """Empty if there is one hand, or if the user picked one."""
    if document.hand is not None or not method.uses_finder(document):
        return []
    from scribal.methods.handwriting import find_handwriting, regions_of

    hands = find_handwriting(document).hands
    if len(hands) < 2:
        return []
    return [
        HandReading(number, described(method, replace(document, hand=number))[0] if number else main, regions_of(hand))
        for number, hand in enumerate(hands)
    ]


def _lines_beside(root: Path, file: Sample, part: int) -> list[Region]:
    """From the ALTO or PAGE file beside an image. Without one, the lines are found as usual."""
    from scribal.methods.handwriting import given_lines

    if (layout := layout_beside(root / file.path)) is None:
        log.warning(f"{root / file.path} has no ALTO or PAGE file beside it, so its lines are found by Scribal.")
        return []
    return given_lines(layout, root, file, part)


def embeddings_of(readings: Sequence[Reading]) -> Embeddings:
    """A row for each reading that has one."""
    return Embeddings.joined([reading.embedding for reading in readings if reading.embedding is not None])


def commonest_kind(items: Sequence[Item]) -> Kind:
    kinds = Counter(kind for item in items if (kind := item.kind))
    return kinds.most_common(1)[0][0] if kinds else "page"


def sha256_of(path: Path) -> str:
    try:
        return _sha256(path.absolute(), path.stat().st_ctime_ns)
    except OSError as error:
        raise UnreadableFile(path, f"{error.strerror}; check the path") from error


@lru_cache(MOST_THREADS)
def _sha256(path: Path, _changed: int) -> str:
    """Remembered, so that a long PDF is not hashed again for each page."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _read(shared: tuple[Reader, Extra | None], item: Item) -> Reading:
    reader, extra = shared
    return reader.read(item, extra)


def keys_of(document: Document, own_digest: str) -> list[str]:
    """The digest, and the hash that galleries of format 1 went by. A page's second hand is a document of its own."""
    if document.hand:
        return [digest(own_digest, "hand", document.hand)]
    return [own_digest, digest(*((part.xy if isinstance(part, Ink) else part).tobytes() for part in document.parts))]
