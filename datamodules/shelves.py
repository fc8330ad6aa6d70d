"""Files held on the training device, so that crops are cut there."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from scribal.corpora.manifest import Sample, evenly

MOST_BYTES = 1 << 30
STEPS_PER_SHELF = 200
_MOST_CORNERS = 4096  # for each file
Group = Sequence[Sample]  # a writer's files or a document's
Read = Callable[[Sample], np.ndarray]
Corners = Callable[[np.ndarray], np.ndarray]  # (n, 2) rows and columns of an array


class Shelf(nn.Module):
    """Groups of 2-D arrays in one flat tensor, with the corners at which each may be cut."""

    values: Tensor
    files: Tensor  # start in `values`, rows, columns, first corner, corners
    corners: Tensor
    groups: Tensor  # number, first file, files

    def __init__(self, groups: Mapping[int, Group], read: Read, corners: Corners) -> None:
        super().__init__()
        arrays = [read(file) for files in groups.values() for file in files]
        places = [own[:: len(own) // _MOST_CORNERS + 1].astype(np.int32) for own in map(corners, arrays)]
        shapes, counts = np.array([array.shape for array in arrays]), np.array([len(own) for own in places])
        sizes = np.array([len(files) for files in groups.values()])
        for name, value in {
            "values": np.concatenate([array.ravel() for array in arrays]),
            "files": np.column_stack([_starts(shapes.prod(1)), shapes, _starts(counts), counts]),
            "corners": np.concatenate(places),
            "groups": np.column_stack([list(groups), _starts(sizes), sizes]),
        }.items():
            self.register_buffer(name, torch.from_numpy(value))

    def any_file(self, groups: Tensor) -> Tensor:
        return self.groups[groups, 1] + random_below(self.groups[groups, 2])

    def any_corner(self, files: Tensor) -> Tensor:
        """(...) -> (..., 2)."""
        return self.corners[self.files[files, 3] + random_below(self.files[files, 4])]

    def cut(self, files: Tensor, corners: Tensor, shape: Sequence[int]) -> Tensor:
        """(...) and (..., 2) -> (..., *shape)."""
        start, width = self.files[files, 0, None], self.files[files, 2, None]
        rows = corners[..., :1] + torch.arange(shape[0], device=files.device)
        starts = start + rows * width + corners[..., 1:]
        return self.values.unfold(0, shape[1], 1).index_select(0, starts.flatten()).view(*files.shape, *shape)


class Shelves:
    """One shelf for a corpus that fits in MOST_BYTES. Of a larger one, a random part takes its turn."""

    def __init__(self, groups: Mapping[int, Group], read: Read, corners: Corners) -> None:
        self.groups, self.read, self.corners = groups, read, corners
        files = [file for own in groups.values() for file in own]
        typical = np.mean([read(file).nbytes for file in evenly(files, 32)]) + 2 * _MOST_CORNERS  # with corners
        self.share = min(1, MOST_BYTES / (typical * len(files)))
        self._turn: int | None = None

    def at(self, step: int, least: int, device: torch.device) -> Shelf:
        """It follows from the step alone, so it is the same on all ranks and after resuming."""
        turn = step // STEPS_PER_SHELF if self.share < 1 else 0
        if turn != self._turn:
            self._turn, self._shelf = turn, None  # the old one goes first
            self._shelf = Shelf(self._part(np.random.default_rng(turn), least), self.read, self.corners).to(device)
        assert self._shelf is not None
        return self._shelf

    def _part(self, rng: np.random.Generator, least: int) -> dict[int, Group]:
        """At `least` this many groups. If that is too much, they give only some of their files."""
        count = min(len(self.groups), max(least, int(self.share * len(self.groups))))
        each = self.share * len(self.groups) / count
        chosen = {int(number): self.groups[number] for number in np.sort(rng.choice(list(self.groups), count, False))}
        return {
            number: [files[i] for i in np.sort(rng.permutation(len(files))[: int(np.ceil(each * len(files)))])]
            for number, files in chosen.items()
        }


def random_below(limits: Tensor) -> Tensor:
    return torch.randint(1 << 40, limits.shape, device=limits.device) % limits


def _starts(sizes: np.ndarray) -> np.ndarray:
    return sizes.cumsum() - sizes
