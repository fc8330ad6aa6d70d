"""Threads for work that releases the interpreter's lock, as OpenCV, Pillow and NumPy do."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

MOST_THREADS = 8  # each may hold a whole scan


@contextmanager
def threaded_map(most: int, uses_opencv: bool = True) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` on up to this many threads. With several, BLAS and OpenCV are held to one for each."""
    if (threads := min(most, MOST_THREADS, os.cpu_count() or 1)) <= 1:
        yield map
        return
    with ExitStack() as stack:
        if uses_opencv:
            import cv2  # pen files do without it

            stack.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
        stack.enter_context(threadpool_limits(1, "blas"))
        yield stack.enter_context(ThreadPoolExecutor(threads)).map
