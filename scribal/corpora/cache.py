"""Arrays that are slow to make, kept in one HDF5 file as a flat array with offsets."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import h5py
import numpy as np
from filelock import FileLock
from tqdm import tqdm

from scribal.errors import ScribalError, UnreadableFile
from scribal.files import cache_folder, digest, replacing

Item = TypeVar("Item")
VERSION = 1  # raise it when a reader's output changes


class ArrayCache:
    """Reads one 2-D array at a time, so memory does not grow with the corpus."""

    def __init__(self, path: Path) -> None:
        file = h5py.File(path, locking=False)  # a finished file is replaced, never changed
        self._values, self._shapes = file["values"], file["shapes"][:]
        self._offsets = np.concatenate([[0], self._shapes.prod(1).cumsum()])
        index = json.loads(file["index"][()])
        self.stamp: str = index["stamp"]
        self.contents: list[str] = index["contents"]
        self.failures: list[str | None] = index["failures"]

    def __getitem__(self, row: int) -> np.ndarray:
        return self._values[self._offsets[row] : self._offsets[row + 1]].reshape(self._shapes[row])


def cached(
    name: str, stamp: str, items: Sequence[Item], make: Callable[[Item], tuple[np.ndarray, str]], doing: str
) -> ArrayCache:
    """The cache called `name`, built anew unless it has this `stamp`. `make` gives an array and its content digest."""
    path, stamp = cache_folder() / f"{name}.h5", digest(VERSION, stamp)
    try:
        with FileLock(path.with_suffix(".lock")):
            if (cache := _open(path)) and cache.stamp == stamp:
                return cache
            with replacing(path) as draft, draft.open("wb+") as stream, h5py.File(stream, "w") as file:
                _fill(file, stamp, tqdm(items, doing, unit="file", delay=1, mininterval=1), make)
            return ArrayCache(path)
    except OSError as error:
        raise ScribalError(f"Cannot use {path}: {error}. Set SCRIBAL_CACHE to a folder that you can write.") from error


def _open(path: Path) -> ArrayCache | None:
    try:
        return ArrayCache(path)
    except (OSError, KeyError, ValueError):
        return None


def _fill(file: h5py.File, stamp: str, items: Sequence[Item], make: Callable[[Item], tuple[np.ndarray, str]]) -> None:
    shapes, contents = [], []
    failures: list[str | None] = []
    values = None
    for item in items:
        try:
            array, content = make(item)
        except UnreadableFile as error:
            shapes.append((0, 0))
            contents.append("")
            failures.append(error.reason)
            continue
        if values is None:
            values = file.create_dataset("values", (0,), array.dtype, maxshape=(None,), chunks=(1 << 16,))
        end = len(values)
        values.resize((end + array.size,))
        values[end:] = array.ravel()
        shapes.append(array.shape)
        contents.append(content)
        failures.append(None)
    if values is None:
        file["values"] = np.empty(0)
    file["shapes"] = np.array(shapes, np.int64).reshape(-1, 2)
    file["index"] = json.dumps({"stamp": stamp, "contents": contents, "failures": failures})
