"""Where documents are described: on this machine's threads or, if the user asks, on a Dask cluster."""

import pickle
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial
from typing import Any

from scribal.errors import ScribalError
from scribal.methods.base import Method
from scribal.threads import is_out_of_memory, threaded_map

_CONNECT_SECONDS = 10
_WORKER_WAIT_SECONDS = 600  # a batch system may take minutes to start the first
_TASKS_AHEAD = 4  # for each of the cluster's threads: enough to keep it busy, and few results wait in memory


@dataclass(frozen=True)
class Lost:
    """Stands for the result of a task that took too much memory."""

    reason: str


_NO_MEMORY = Lost("there is not enough memory to describe it; scale it down, or pick a box")


def mapped[Shared, Task, Result](
    work: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Iterable[Task],
    count: int,
    method: Method,
    scheduler: str | None,
) -> Iterator[Result | Lost]:
    """`work(shared, task)` for each of `count` tasks in turn. `shared` travels to each of a cluster's workers once."""
    if scheduler and count:
        return _on_cluster(work, shared, tasks, scheduler)
    threads = count if method.documents_at_once == 1 else 1  # a network's own kernels use every core
    return _on_threads(partial(_guarded, work, shared), tasks, threads, method.kind == "page")


def _guarded[Shared, Task, Result](work: Callable[[Shared, Task], Result], shared: Shared, task: Task) -> Result | Lost:
    try:
        return work(shared, task)
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        return _NO_MEMORY


def _on_threads[Task, Result](
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int, uses_opencv: bool
) -> Iterator[Result]:
    with threaded_map(threads, uses_opencv) as each:
        yield from each(work, tasks)


def _on_cluster[Shared, Task, Result](
    work: Callable[[Shared, Task], Result], shared: Shared, tasks: Iterable[Task], scheduler: str
) -> Iterator[Result | Lost]:
    """Dask gives a dead worker's tasks to the others."""
    try:
        from distributed import Client, Future, KilledWorker
    except ImportError as error:
        raise ScribalError("--scheduler needs Dask. Install it with `pip install 'scribal[dask]'`.") from error

    def outcome(future: Future) -> Result | Lost:
        try:
            return future.result()
        except KilledWorker:
            return Lost("each worker that read it died, probably for lack of memory; scale it down")

    try:
        with Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
            # The result of a task, unlike scattered data, is made again if the worker that holds it dies.
            held = client.submit(pickle.loads, pickle.dumps(shared), key=f"scribal-method-{uuid.uuid4().hex}")
            ahead = _TASKS_AHEAD * max(1, sum(client.nthreads().values()))
            waiting: deque[Any] = deque()
            for task in tasks:
                waiting.append(client.submit(_guarded, work, held, task, pure=False))
                if len(waiting) > ahead:
                    yield outcome(waiting.popleft())
            while waiting:
                yield outcome(waiting.popleft())
    except (OSError, ValueError, CancelledError) as error:
        raise ScribalError(
            f"The Dask cluster at {scheduler} does not answer ({error}). Check it, or leave out --scheduler."
        ) from error
