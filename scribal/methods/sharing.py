"""Work that all ranks need the whole of, done once between them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from torch import distributed

from scribal.progress import progress

_ITEMS_AT_ONCE = 32  # on each rank; their results are held twice while they are exchanged


def shared_map[Item, Result](work: Callable[[Item], Result], items: Sequence[Item], doing: str) -> Iterator[Result]:
    """`map`, where each rank takes its share of the items and gets all results, in order.

    All ranks must call it with the same items. Tensors among the results must be on the CPU.
    """
    if not distributed.is_initialized():
        yield from map(work, progress(items, doing))
        return
    rank, ranks = distributed.get_rank(), distributed.get_world_size()
    for start in progress(range(0, len(items), ranks * _ITEMS_AT_ONCE), doing):
        some = items[start : start + ranks * _ITEMS_AT_ONCE]
        by_rank: list[Any] = [None] * ranks
        distributed.all_gather_object(by_rank, [work(item) for item in some[rank::ranks]])
        yield from (by_rank[index % ranks][index // ranks] for index in range(len(some)))
