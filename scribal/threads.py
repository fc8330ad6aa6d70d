"""Threads for work that releases the interpreter's lock, as OpenCV, Pillow and NumPy do."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

MOST_THREADS = 8  # each may hold a whole scan


@contextmanager
def thread_pool(most: int = MOST_THREADS) -> Iterator[ThreadPoolExecutor]:
    """With several threads, BLAS is held to one for each."""
    threads = max(1, min(most, MOST_THREADS, os.cpu_count() or 1))
    with threadpool_limits(1 if threads > 1 else None, "blas"), ThreadPoolExecutor(threads) as pool:
        yield pool
