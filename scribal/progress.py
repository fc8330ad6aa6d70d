"""Progress bars: only on a terminal, and only for work that takes a while."""

from collections.abc import Iterable, Iterator

from tqdm import tqdm


def progress[Item](items: Iterable[Item], doing: str, total: int | None = None) -> Iterator[Item]:
    return iter(tqdm(items, doing, total, delay=2, mininterval=1, leave=False, disable=None))
