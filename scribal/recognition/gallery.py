"""A gallery: enrolled documents, their calibration and any model, in one safetensors file."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from filelock import FileLock
from safetensors import SafetensorError
from safetensors.numpy import load, save

from scribal.encoding.embeddings import Embeddings
from scribal.errors import ScribalError
from scribal.files import digest, remove_drafts, replacing
from scribal.formats import Kind
from scribal.methods.base import Method
from scribal.methods.registry import ready_method
from scribal.recognition.bundle import open_bundle
from scribal.scoring.calibration import Calibration

FORMAT_VERSION = 1  # it also stands for the training-free descriptors: stored vectors cannot be computed again


@dataclass(frozen=True)
class Entry:
    writer: str
    sheet: str  # entries of one writer and sheet are never a same-writer pair
    label: dict[str, Any]  # path, and document or page
    content: str
    hashes: dict[str, str]
    preview: bytes = field(repr=False)  # JPEG


@dataclass(frozen=True)
class Gallery:
    kind: Kind
    model: tuple[bytes, bytes] | None  # a bundle's spec and weights
    entries: list[Entry]
    hands: Embeddings
    calibration: Calibration

    @classmethod
    def of(cls, kind: Kind, model: tuple[bytes, bytes] | None, entries: Sequence[Entry], hands: Embeddings) -> Self:
        """Entries are put in order of content, so the order of enrolment leaves no trace."""
        order = sorted(range(len(entries)), key=lambda row: entries[row].content)
        entries, hands = [entries[row] for row in order], hands[order]
        writers, sheets = (np.array([getattr(entry, name) for entry in entries]) for name in ("writer", "sheet"))
        return cls(
            kind, model, entries, hands, Calibration.measure(hands, writers, sheets, method_of(kind, model).backend)
        )

    @property
    def owners(self) -> np.ndarray:
        return np.array([entry.writer for entry in self.entries])

    @property
    def writers(self) -> list[str]:
        return sorted({entry.writer for entry in self.entries})

    def save(self, path: Path) -> None:
        blobs = [*(self.model or ()), *(entry.preview for entry in self.entries)]
        hands = {
            "vectors": self.hands.vectors.astype(np.float16),
            "sizes": self.hands.sizes,
            "noises": self.hands.noises,
        }
        arrays = hands | vars(self.calibration) | {"blobs": np.frombuffer(b"".join(blobs), np.uint8)}
        index = {
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "has_model": self.model is not None,
            "entries": [asdict(replace(entry, preview=b"")) | {"preview": None} for entry in self.entries],
            "blob_sizes": [len(blob) for blob in blobs],
        }
        arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        arrays["index"] = np.frombuffer(json.dumps(index).encode(), np.uint8)
        with replacing(path.resolve()) as draft:
            draft.write_bytes(save(arrays | {"checksum": _checksum(arrays)}))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            arrays = load(path.read_bytes())
            index = json.loads(arrays["index"].tobytes())
            if index["format_version"] > FORMAT_VERSION:
                raise ScribalError(f"{path} was written by a newer Scribal. Upgrade to open it.")
            if not np.array_equal(arrays.pop("checksum"), _checksum(arrays)):
                raise ValueError("its checksum is wrong")
            blobs = [blob.tobytes() for blob in np.split(arrays["blobs"], np.cumsum(index["blob_sizes"], dtype=int))][
                :-1
            ]
            model = (blobs.pop(0), blobs.pop(0)) if index["has_model"] else None
            entries = [Entry(**entry | {"preview": blob}) for entry, blob in zip(index["entries"], blobs, strict=True)]
            hands = Embeddings(arrays["vectors"], arrays["sizes"], arrays["noises"], np.full(len(entries), np.nan))
            calibration = Calibration(*(arrays[name] for name in ("strangers", "same", "different", "line")))
            return cls(index["kind"], model, entries, hands, calibration)
        except FileNotFoundError as error:
            raise ScribalError(f"There is no gallery {path}. Make one with `scribal enroll`.") from error
        except (OSError, SafetensorError, ValueError, LookupError, TypeError) as error:
            raise ScribalError(f"{path} is not a whole gallery ({error}). Name another file, or restore it.") from error


def method_of(kind: Kind, model: tuple[bytes, bytes] | None) -> Method:
    if model:
        return open_bundle(*model, name="in the gallery").model
    return ready_method("rootsift" if kind == "page" else "pen_direction")


def _checksum(arrays: dict[str, np.ndarray]) -> np.ndarray:
    parts = (
        part for name in sorted(arrays) for part in (arrays[name].shape, arrays[name].dtype.str, arrays[name].tobytes())
    )
    return np.frombuffer(digest(*parts).encode(), np.uint8)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold this from loading to saving, and two processes that change a gallery lose nothing."""
    path = path.resolve()
    lock = FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire()
    except OSError as error:
        raise ScribalError(f"Cannot write beside {path}: {error.strerror}. Choose another folder.") from error
    try:
        remove_drafts(path)  # a killed writer's, which would outlive the removal of a writer
        yield
    finally:
        lock.release()
