"""Adding documents to a gallery and taking writers out, safely against kills and other processes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scribal.encoding.embeddings import Embeddings
from scribal.encoding.whitening import Whitener
from scribal.errors import ScribalError, suggest
from scribal.formats import Kind
from scribal.recognition.gallery import Entry, Gallery, locked
from scribal.recognition.reading import Reading
from scribal.scoring.label_noise import mismatched_documents


def add_documents(
    path: Path, kind: Kind, model: tuple[bytes, bytes] | None, readings: Sequence[Reading], writer: str | None
) -> dict[str, Any]:
    """`writer` overrides the documents' own. A document that is already there is passed over."""
    with locked(path):
        gallery = Gallery.load(path) if path.exists() else None
        if gallery and (gallery.kind, gallery.model) != (kind, model):
            raise ScribalError(f"{path} was meanwhile made with another model or kind of file. Choose another gallery.")
        known = {entry.content: entry for entry in gallery.entries} if gallery else {}
        added, descriptions, repeated = [], [], 0
        for reading in readings:
            document, name = reading.document, writer or reading.document.writer
            if reading.description is None:
                continue
            if not name:
                reading.errors.append(
                    f"{document.path}: it has no writer; put it in a writer's folder, or use --writer."
                )
            elif (twin := known.get(reading.content)) and twin.writer != name:
                reading.errors.append(
                    f"{document.path}: it is the same as {twin.label['path']}, enrolled as {twin.writer}."
                )
            elif twin:
                repeated += 1
            else:
                sheet = document.files[0].document
                known[reading.content] = Entry(
                    name, sheet, document.label(), reading.content, reading.hashes, reading.preview
                )
                added.append(known[reading.content])
                descriptions.append(reading.description)
        failed = [reading.label() for reading in readings if reading.errors]
        if added:
            hands = Embeddings.joined([gallery.hands, *descriptions] if gallery else descriptions)
            gallery = Gallery.of(kind, model, [*(gallery.entries if gallery else ()), *added], hands)
            gallery.save(path)
    if gallery is None or not (added or repeated):
        raise ScribalError("\n  ".join(["Nothing could be enrolled.", *(failure["error"] for failure in failed)]))
    counts = {"added": len(added), "already_enrolled": repeated}
    return _summary(path, gallery) | counts | {"mismatched": _mismatched(gallery), "failed": failed}


def remove_writer(path: Path, writer: str) -> dict[str, Any]:
    """Nothing of the writer stays in the file."""
    with locked(path):
        gallery = Gallery.load(path)
        if writer not in gallery.writers:
            hint = suggest(writer, gallery.writers) if gallery.writers else "It is empty."
            raise ScribalError(f"{path} has no writer '{writer}'. {hint}")
        kept = [row for row, entry in enumerate(gallery.entries) if entry.writer != writer]
        smaller = Gallery.of(gallery.kind, gallery.model, [gallery.entries[row] for row in kept], gallery.hands[kept])
        smaller.save(path)
    return _summary(path, smaller) | {"removed": len(gallery.entries) - len(kept)}


def _summary(path: Path, gallery: Gallery) -> dict[str, Any]:
    return {
        "gallery": str(path),
        "kind": gallery.kind,
        "writers": len(gallery.writers),
        "documents": len(gallery.entries),
    }


def _mismatched(gallery: Gallery) -> list[dict[str, Any]]:
    if len(gallery.writers) < 2:
        return []
    odd = mismatched_documents(Whitener.fitted_on(gallery.hands.vectors)(gallery.hands.vectors), gallery.owners)
    return [
        entry.label | {"writer": entry.writer} for entry, flagged in zip(gallery.entries, odd, strict=True) if flagged
    ]
