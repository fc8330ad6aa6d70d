"""Arrays that are slow to make, kept in one HDF5 file as a flat array with offsets."""

import json
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import TypeVar

import h5py
import numpy as np
from filelock import FileLock
from tqdm import tqdm

from scribal.errors import ScribalError, UnreadableFile
from scribal.files import cache_folder, digest, remove_drafts, replacing
from scribal.threads import threaded_map

Item = TypeVar("Item")
VERSION = 1  # raise it when anything that is cached would come out differently
_MOST_BYTES_IN_MEMORY = 512 << 20
_ITEMS_AT_ONCE = 32


class ArrayCache:
    """A large cache is read one 2-D array at a time, so memory does not grow with the corpus."""

    def __init__(self, path: Path) -> None:
        file = h5py.File(path, locking=False)  # a finished file is replaced, never changed
        self._values, self._shapes = file["values"], file["shapes"][:].tolist()
        self._offsets = [0, *accumulate(rows * columns for rows, columns in self._shapes)]
        index = json.loads(file["index"][()])
        self.stamp: str = index["stamp"]
        self.contents: list[str] = index["contents"]
        self.failures: list[str | None] = index["failures"]
        if self._values.nbytes <= _MOST_BYTES_IN_MEMORY:
            self._values = self._values[:]
            self._values.flags.writeable = False

    def __getitem__(self, row: int) -> np.ndarray:
        return self._values[self._offsets[row] : self._offsets[row + 1]].reshape(self._shapes[row])


def cached(
    name: str,
    stamp: str,
    items: Sequence[Item],
    make: Callable[[Item], tuple[np.ndarray, str]],
    doing: str,
    threads: int,
) -> ArrayCache:
    """The cache called `name`, built anew unless it has this `stamp`. `make` gives an array and its content digest."""
    path, stamp = cache_folder() / f"{name}.h5", digest(VERSION, stamp)
    try:
        with FileLock(path.with_suffix(".lock")):
            if (cache := _open(path)) and cache.stamp == stamp:
                return cache
            remove_drafts(path)  # a killed builder's
            with replacing(path) as draft, draft.open("wb+") as stream, h5py.File(stream, "w") as file:
                _fill(file, stamp, items, make, doing, threads)
            return ArrayCache(path)
    except OSError as error:
        raise ScribalError(f"Cannot use {path}: {error}. Set SCRIBAL_CACHE to a folder that you can write.") from error


def _open(path: Path) -> ArrayCache | None:
    try:
        return ArrayCache(path)
    except (OSError, KeyError, ValueError):
        return None


def _fill(
    file: h5py.File,
    stamp: str,
    items: Sequence[Item],
    make: Callable[[Item], tuple[np.ndarray, str]],
    doing: str,
    threads: int,
) -> None:
    def attempt(item: Item) -> tuple[np.ndarray, str, str | None]:
        try:
            return *make(item), None
        except UnreadableFile as error:
            return np.empty((0, 0), np.uint8), "", error.reason

    shapes, contents, failures = [], [], []
    with threaded_map(threads) as each, tqdm(None, doing, len(items), unit="file", delay=1, mininterval=1) as progress:
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            made = list(each(attempt, items[start : start + _ITEMS_AT_ONCE]))
            _append(file, np.concatenate([array.ravel() for array, _, _ in made]))
            for array, content, failure in made:
                shapes.append(array.shape)
                contents.append(content)
                failures.append(failure)
            progress.update(len(made))
    if "values" not in file:
        file["values"] = np.empty(0)
    file["shapes"] = np.array(shapes, np.int64).reshape(-1, 2)
    file["index"] = json.dumps({"stamp": stamp, "contents": contents, "failures": failures})


def _append(file: h5py.File, block: np.ndarray) -> None:
    if not block.size:
        return
    if "values" not in file:
        file.create_dataset("values", (0,), block.dtype, maxshape=(None,), chunks=(1 << 16,))
    values = file["values"]
    values.resize((len(values) + block.size,))
    values[-block.size :] = block
