"""Which directories of a TIFF are pages, and how to reach one without reading those before it."""

import ctypes
import io
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from PIL import Image, ImageSequence
from PIL.TiffImagePlugin import TiffImageFile

_NEW_SUBFILE_TYPE, _REDUCED_OR_MASK = 254, 0b101  # TIFF 6.0, section 8
_OLD_SUBFILE_TYPE, _REDUCED = 255, 2
_BIG_TIFF = 43  # the version whose offsets have eight bytes
_THUMBNAIL_SIDE = 256  # pixels; no page is legible at this size
_INDEX_LOCK = threading.Lock()  # so that threads on one file index it once

log = logging.getLogger(__name__)
_decoding = threading.local()


@ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_void_p)
def _on_error(_module: bytes, _message: bytes, _arguments: int) -> None:
    _decoding.damaged = True


# libtiff prints a line for each broken row, naming no file. Pillow's Windows build does not export the function.
with suppress(AttributeError, OSError):
    ctypes.CDLL(Image.core.__file__).TIFFSetErrorHandler(_on_error)


def page_offsets(path: Path, most: int) -> tuple[int, ...]:
    """Where the pages' directories lie, among the first `most`. Remembered until the file changes."""
    status = path.stat()
    with _INDEX_LOCK:
        return _index(path, most, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@contextmanager
def open_page(path: Path, offset: int) -> Iterator[Image.Image]:
    """The image whose directory lies at `offset`, not yet decoded."""
    if offset > path.stat().st_size:
        raise EOFError("it is cut short, and its later pages are missing")
    _decoding.damaged = False
    with io.BufferedReader(_StartingAt(path, offset)) as file, TiffImageFile(file) as image:
        yield image
    if _decoding.damaged:  # as a fax is after noise on the line
        log.warning(f"{path} is damaged in places, and was read as far as it could be. Check it in a viewer.")


class _StartingAt(io.FileIO):
    """A TIFF whose header names another directory as its first. Pillow reaches later ones only by walking to them."""

    def __init__(self, path: Path, offset: int) -> None:
        super().__init__(path)
        start = super().read(8)
        order: Literal["little", "big"] = "little" if start.startswith(b"II") else "big"
        width = 8 if int.from_bytes(start[2:4], order) == _BIG_TIFF else 4
        self._header = start[:width] + offset.to_bytes(width, order)
        self.seek(0)

    def readinto(self, buffer: Any) -> int:
        position = self.tell()
        count = super().readinto(buffer) or 0
        patch = self._header[position : position + count]
        buffer[: len(patch)] = patch
        return count


@lru_cache(64)
def _index(path: Path, most: int, _stamp: tuple[int, ...]) -> tuple[int, ...]:
    offsets, sizes, marked, following = [], [], [], 0
    with TiffImageFile(path) as image, suppress(TypeError):  # CVL's files end in an empty directory
        for _ in islice(ImageSequence.Iterator(image), most):
            tags = image.tag_v2
            marked.append(tags.get(_NEW_SUBFILE_TYPE, 0) & _REDUCED_OR_MASK or tags.get(_OLD_SUBFILE_TYPE) == _REDUCED)
            offsets.append(tags.offset or 0)
            sizes.append(image.size)
            following = tags.next
    pages = []
    for index, size in enumerate(sizes):
        neighbours = sizes[max(0, index - 1) : index + 2]
        if not marked[index] and not any(_is_thumbnail(size, other) for other in neighbours):
            pages.append(offsets[index])
    # A file that was cut short gets one more page, which cannot be read, so that the loss is named.
    lost = [following] if following > path.stat().st_size else []
    return tuple((pages or offsets[:1]) + lost)


def _is_thumbnail(size: tuple[int, int], of: tuple[int, int]) -> bool:
    """For writers that do not mark theirs: tiny, and of the same shape as a much larger image."""
    factor = max(of) / max(size)
    same_shape = all(abs(large / factor - small) <= 1 for small, large in zip(size, of, strict=True))
    return max(size) <= _THUMBNAIL_SIDE and factor >= 3 and same_shape
