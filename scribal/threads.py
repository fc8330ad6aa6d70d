"""Threads for work that releases the interpreter's lock, as OpenCV, Pillow and NumPy do."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

MOST_THREADS = 8  # each may hold a whole scan
_BYTES_PER_THREAD = 1_500_000_000  # what the largest page that we accept may take
_TASKS_AHEAD = 8  # for each thread, so that one slow task leaves the others something to do
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@contextmanager
def threaded_map(most: int, uses_opencv: bool = True) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` on up to this many threads. With several, BLAS and OpenCV are held to one for each.

    It works only a little ahead of its reader, so results do not pile up and Ctrl-C is obeyed soon.
    """
    if (threads := min(most, usable_threads())) <= 1:
        yield map
        return
    with ExitStack() as stack:
        if uses_opencv:
            import cv2  # pen files do without it

            stack.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(1)
        stack.enter_context(threadpool_limits(1, "blas"))
        executor = ThreadPoolExecutor(threads)
        stack.callback(executor.shutdown, cancel_futures=True)
        yield partial(_map_ahead, executor, threads * _TASKS_AHEAD)


def _map_ahead(
    executor: ThreadPoolExecutor, ahead: int, work: Callable[..., Any], *items: Iterable[Any]
) -> Iterator[Any]:
    submitted = (executor.submit(work, *arguments) for arguments in zip(*items, strict=False))
    waiting: deque[Future[Any]] = deque(islice(submitted, ahead))
    while waiting:
        waiting.extend(islice(submitted, 1))
        yield waiting.popleft().result()


def usable_threads() -> int:
    """As many as this process has cores and memory for."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    limit = memory_limit()
    return max(1, min(cores, MOST_THREADS, limit // _BYTES_PER_THREAD if limit else cores))


def memory_limit() -> int | None:
    """In bytes, if `ulimit` or a container sets one."""
    if sys.platform == "win32":
        return None
    import resource

    limits = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    if os.access(_CONTAINER_LIMIT, os.R_OK) and _CONTAINER_LIMIT.read_text().strip().isdigit():
        limits.append(int(_CONTAINER_LIMIT.read_text()))
    return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=None)


def fit_libraries_to_memory() -> None:
    """Call it before NumPy is imported. BLAS reserves address space for each core, which a limit counts in full."""
    if memory_limit():
        for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
            os.environ.setdefault(variable, str(usable_threads()))


def is_out_of_memory(error: BaseException) -> bool:
    """OpenCV and torch say so with errors of their own."""
    signs = ("Insufficient memory", "bad_alloc", "can't allocate memory")
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)
