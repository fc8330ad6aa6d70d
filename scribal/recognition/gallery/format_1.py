"""Galleries of format 1: one safetensors file with each document's vector and a small picture, but not its writing."""

import json
import sqlite3
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load

from scribal.corpora.names import display_names
from scribal.encoding.embeddings import Embeddings
from scribal.files import digest
from scribal.methods.registry import ready_method
from scribal.recognition.bundle import Bundle, open_bundle
from scribal.recognition.gallery.database import Damaged, transaction
from scribal.recognition.gallery.records import Entry, Record, insert_method, insert_record, put_number_fact

_TRAINING_FREE = {"page": "rootsift", "pen": "pen_direction"}


def migrate(path: Path, connection: sqlite3.Connection) -> None:
    """Puts all that the file holds into an empty database."""
    try:
        bundle, records = _contents(path)
    except (SafetensorError, ValueError, LookupError, TypeError) as error:
        raise Damaged(str(error)) from error
    with transaction(connection, writing=True):
        method = insert_method(connection, bundle)
        put_number_fact(connection, "method", method)
        for record in records:
            insert_record(connection, record, method)


def _contents(path: Path) -> tuple[Bundle, list[Record]]:
    arrays = load(path.read_bytes())
    if arrays.pop("checksum").tobytes() != _checksum(arrays).encode():
        raise ValueError("its checksum is wrong")
    index = json.loads(arrays["index"].tobytes())
    blobs = [blob.tobytes() for blob in np.split(arrays["blobs"], np.cumsum(index["blob_sizes"], dtype=int))[:-1]]
    if index["has_model"]:
        bundle = open_bundle(blobs.pop(0), blobs.pop(0), name=f"in {path}").without_labels()
    else:
        bundle = Bundle(ready_method(_TRAINING_FREE[index["kind"]]), provenance={}, trained_on=frozenset(), digest="")

    unknown_amounts = np.full(len(arrays["sizes"]), np.nan, np.float32)
    embeddings = Embeddings(arrays["vectors"], arrays["sizes"], arrays["noises"], unknown_amounts)
    names = display_names(stored["writer"] for stored in index["entries"])
    records = []
    for row, (stored, preview) in enumerate(zip(index["entries"], blobs, strict=True)):
        entry = Entry(
            names[stored["writer"]], stored["sheet"], stored["label"], stored["content"], [], stored["hashes"]
        )
        records.append(Record(entry, embeddings[row : row + 1], handwriting=None, keys=[entry.digest], preview=preview))
    return bundle, records


def _checksum(arrays: dict[str, np.ndarray]) -> str:
    parts: list[object] = []
    for name in sorted(arrays):
        parts += [arrays[name].shape, arrays[name].dtype.str, arrays[name].tobytes()]
    return digest(*parts)
