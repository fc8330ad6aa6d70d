"""Reads and describes many documents. A bad file is recorded and never stops the rest."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from tqdm import tqdm

from scribal.corpora.document import Part
from scribal.encoding.embeddings import LEAST_AMOUNT, Embeddings
from scribal.errors import UnreadableFile
from scribal.files import digest
from scribal.formats import Kind, kind_of
from scribal.formats.ink import Ink
from scribal.methods.base import Method
from scribal.recognition.sources import Document
from scribal.threads import MOST_THREADS, threaded_map

_KIND_NAMES = {"pen": "pen files", "page": "pages"}


@dataclass
class Reading:
    document: Document
    description: Embeddings | None = None
    errors: list[str] = field(default_factory=list)
    too_little_ink: bool = False
    content: str = ""  # a digest of its points or pixels
    hashes: dict[str, str] = field(default_factory=dict)  # each file's SHA-256
    preview: bytes = b""

    def label(self) -> dict[str, Any]:
        return self.document.label() | ({"error": " ".join(self.errors)} if self.errors else {})


@dataclass(frozen=True)
class Reader:
    kind: Kind
    model: Method
    y_up: bool = False

    def read_all(self, documents: Sequence[Document], previews: bool = False) -> list[Reading]:
        # A model's own kernels already use every core.
        with threaded_map(
            1 if self.model.documents_at_once > 1 else len(documents), uses_opencv=self.kind == "page"
        ) as each:
            readings = each(lambda document: self._read(document, previews), documents)
            return list(tqdm(readings, "Reading", len(documents), unit="document", delay=2, mininterval=1))

    def parts(self, reading: Reading) -> list[Part]:
        """The document's pages or pen files. Failures and hashes go into `reading`."""
        document, parts = reading.document, []
        for file in document.files:
            path = document.root / file.path
            try:
                if (kind := kind_of(path)) and kind != self.kind:
                    wanted, given = _KIND_NAMES[self.kind], _KIND_NAMES[kind]
                    raise UnreadableFile(
                        path, f"{given} cannot be compared with {wanted}; keep a gallery for each kind"
                    )
                parts += list(document.read(file, self.y_up))
                reading.hashes[file.path] = _sha256(path.resolve(), path.stat().st_ctime_ns)
            except UnreadableFile as error:
                reading.errors.append(f"{error}.")
        return parts

    def _read(self, document: Document, preview: bool) -> Reading:
        reading = Reading(document, errors=[document.problem] if document.problem else [])
        if parts := self.parts(reading):
            reading.description = self.model.describe([parts])
            if reading.description.amounts[0] < LEAST_AMOUNT:
                reading.description, error = None, "there is too little ink to judge by; give at least a few words"
                reading.errors.append(f"{document.path}{f', page {document.page}' if document.page else ''}: {error}.")
                reading.too_little_ink = True
                return reading
            reading.content = digest(*((part.xy if isinstance(part, Ink) else part).tobytes() for part in parts))
            if preview:
                from scribal.reports.pictures import jpeg, picture

                reading.preview = jpeg(picture(parts))
        return reading


@lru_cache(MOST_THREADS)
def _sha256(path: Path, _changed: int) -> str:
    """Remembered, so that a long PDF is not hashed again for each page."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def commonest_kind(documents: Sequence[Document]) -> Kind:
    kinds = Counter(kind for document in documents for file in document.files[:1] if (kind := kind_of(file.path)))
    return kinds.most_common(1)[0][0] if kinds else "page"
