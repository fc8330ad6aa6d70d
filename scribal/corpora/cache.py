"""Arrays that are slow to make, kept in one HDF5 file as a flat array with offsets."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock

from scribal.errors import ScribalError, UnreadableFile
from scribal.files import cache_folder, digest, remove_drafts, replacing
from scribal.progress import progress
from scribal.threads import threaded_map

if TYPE_CHECKING:
    import h5py

VERSION = 2  # raise it when anything that is cached would come out differently
_MOST_BYTES_IN_MEMORY = 512 << 20
_ITEMS_AT_ONCE = 32
_NEARLY_ALL = 0.75


@dataclass(frozen=True)
class _Row:
    array: np.ndarray
    content: str  # a digest; empty if it failed
    failure: str | None


class ArrayCache:
    """A large cache is read one 2-D array at a time, so memory does not grow with the corpus."""

    def __init__(self, path: Path, most_bytes_in_memory: int) -> None:
        import h5py  # the `scribal` command does without it

        self.path = path
        self._file = h5py.File(path, locking=False)  # a finished file is replaced, never changed
        try:
            self._values, self._shapes = self._file["values"], self._file["shapes"][:].tolist()
            index = json.loads(self._file["index"][()])
            self.stamps: list[str] = index["stamps"]
            self.contents: list[str] = index["contents"]
            self.failures: list[str | None] = index["failures"]
        except BaseException:
            self.close()
            raise
        self._offsets = [0, *accumulate(rows * columns for rows, columns in self._shapes)]
        if self._values.nbytes <= most_bytes_in_memory:
            self._values = self._values[:]
            self._values.flags.writeable = False
            self.close()

    def __getitem__(self, row: int) -> np.ndarray:
        return self._values[self._offsets[row] : self._offsets[row + 1]].reshape(self._shapes[row])

    def close(self) -> None:
        self._file.close()


def cached[Item](
    family: str,
    stamps: Sequence[str],
    items: Sequence[Item],
    make: Callable[[Item], tuple[np.ndarray, str]],
    doing: str,
    threads: int,
) -> ArrayCache:
    """The cache of these stamps. `make` gives an item's array and content digest.

    It runs only for stamps that no cache of the family has, so one changed, added or removed file costs one call.
    """
    prefix = digest(VERSION, family)
    path = cache_folder() / f"{prefix}-{digest(list(stamps))}.h5"
    try:
        with FileLock(path.with_name(f"{prefix}.lock")):
            if whole := _open(path, _MOST_BYTES_IN_MEMORY):
                return whole
            remove_drafts(path)  # a killed builder's
            # The relatives close first, since Windows refuses to replace or delete an open file.
            with replacing(path, private=True) as draft, _relatives(path, prefix, set(stamps)) as relatives:
                earlier = {stamp: (old, row) for old in relatives for row, stamp in enumerate(old.stamps)}

                def row_of(number: int) -> _Row:
                    if stamps[number] in earlier:
                        old, row = earlier[stamps[number]]
                        return _Row(old[row], old.contents[row], old.failures[row])
                    try:
                        return _Row(*make(items[number]), None)
                    except UnreadableFile as error:
                        return _Row(np.empty((0, 0), np.uint8), "", error.reason)

                _write(draft, stamps, row_of, doing, threads)
            _remove_superseded(relatives, set(stamps))
            return ArrayCache(path, _MOST_BYTES_IN_MEMORY)
    except OSError as error:
        raise ScribalError(f"Cannot use {path}: {error}. Set SCRIBAL_CACHE to a folder that you can write.") from error


def _open(path: Path, most_bytes_in_memory: int) -> ArrayCache | None:
    try:
        return ArrayCache(path, most_bytes_in_memory)
    except OSError, KeyError, ValueError:
        return None


@contextmanager
def _relatives(path: Path, prefix: str, stamps: set[str]) -> Iterator[list[ArrayCache]]:
    """The family's caches that have any of these stamps."""
    with ExitStack() as stack:
        relatives = []
        for other in path.parent.glob(f"{prefix}-*.h5"):
            if (cache := _open(other, 0)) is None:
                continue
            if stamps.isdisjoint(cache.stamps):
                cache.close()
            else:
                relatives.append(stack.enter_context(closing(cache)))
        yield relatives


def _remove_superseded(relatives: Sequence[ArrayCache], stamps: set[str]) -> None:
    """Those that the new cache nearly repeats. A small part of a corpus does not supersede the whole."""
    for old in relatives:
        if len(stamps.intersection(old.stamps)) >= _NEARLY_ALL * len(set(old.stamps)):
            with suppress(OSError):  # on Windows, another run has it open
                old.path.unlink()


def _write(path: Path, stamps: Sequence[str], row_of: Callable[[int], _Row], doing: str, threads: int) -> None:
    import h5py

    shapes, contents, failures = [], [], []
    with path.open("wb+") as stream, h5py.File(stream, "w") as file, threaded_map(threads) as each:
        for start in progress(range(0, len(stamps), _ITEMS_AT_ONCE), doing):
            rows = list(each(row_of, range(len(stamps))[start : start + _ITEMS_AT_ONCE]))
            _append(file, [row.array.ravel() for row in rows if row.array.size])
            shapes += [row.array.shape for row in rows]
            contents += [row.content for row in rows]
            failures += [row.failure for row in rows]
        if "values" not in file:
            file["values"] = np.empty(0)
        file["shapes"] = np.array(shapes, np.int64).reshape(-1, 2)
        file["index"] = json.dumps({"stamps": list(stamps), "contents": contents, "failures": failures})


def _append(file: h5py.File, arrays: Sequence[np.ndarray]) -> None:
    if not arrays:
        return
    block = np.concatenate(arrays)
    if "values" not in file:
        file.create_dataset("values", (0,), block.dtype, maxshape=(None,), chunks=(1 << 16,))
    values = file["values"]
    values.resize((len(values) + block.size,))
    values[-block.size :] = block
