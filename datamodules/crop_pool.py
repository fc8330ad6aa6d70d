"""Files held on the training device, so that crops are cut there."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from scribal.corpora.manifest import Sample, evenly

MOST_BYTES = 1 << 30
STEPS_PER_POOL = 200
_MOST_CORNERS = 4096  # for each file
_FILES_MEASURED = 32
Group = Sequence[Sample]  # a writer's files or a document's
Read = Callable[[Sample], np.ndarray]
Corners = Callable[[np.ndarray], np.ndarray]  # (n, 2) rows and columns of an array


class CropPool(nn.Module):
    """Groups of 2-D arrays in one flat tensor, with the corners at which each may be cut.

    It is a module so that `.to(device)` moves it. Groups and files are numbered as they come, from 0.
    """

    values: Tensor
    corners: Tensor  # (all files' corners, 2)
    starts: Tensor  # (files,): where each begins in `values`
    shapes: Tensor  # (files, 2)
    first_corners: Tensor  # (files,)
    corner_counts: Tensor  # (files,)
    labels: Tensor  # (groups,): each one's key in `groups`
    first_files: Tensor  # (groups,)
    file_counts: Tensor  # (groups,)

    def __init__(self, groups: Mapping[int, Group], read: Read, corners: Corners) -> None:
        super().__init__()
        arrays = [read(file) for files in groups.values() for file in files]
        places = [own[:: len(own) // _MOST_CORNERS + 1].astype(np.int32) for own in map(corners, arrays)]
        shapes = np.array([array.shape for array in arrays])
        corner_counts = np.array([len(own) for own in places])
        file_counts = np.array([len(files) for files in groups.values()])
        tables = {
            "values": np.concatenate([array.ravel() for array in arrays]),
            "corners": np.concatenate(places),
            "starts": _starts(shapes.prod(1)),
            "shapes": shapes,
            "first_corners": _starts(corner_counts),
            "corner_counts": corner_counts,
            "labels": np.array(list(groups)),
            "first_files": _starts(file_counts),
            "file_counts": file_counts,
        }
        for name, table in tables.items():
            self.register_buffer(name, torch.from_numpy(table))

    def __len__(self) -> int:
        return len(self.labels)

    def any_file(self, groups: Tensor) -> Tensor:
        return self.first_files[groups] + random_below(self.file_counts[groups])

    def any_corner(self, files: Tensor) -> Tensor:
        """(...) -> (..., 2)."""
        return self.corners[self.first_corners[files] + random_below(self.corner_counts[files])]

    def cut(self, files: Tensor, corners: Tensor, shape: Sequence[int]) -> Tensor:
        """(...) and (..., 2) -> (..., *shape)."""
        start, width = self.starts[files, None], self.shapes[files, 1, None]
        rows = corners[..., :1] + torch.arange(shape[0], device=files.device)
        row_starts = start + rows * width + corners[..., 1:]
        return self.values.unfold(0, shape[1], 1).index_select(0, row_starts.flatten()).view(*files.shape, *shape)


class RotatingPool:
    """One `CropPool` for a corpus that fits in MOST_BYTES. Of a larger one, a random part takes its turn."""

    def __init__(self, groups: Mapping[int, Group], read: Read, corners: Corners) -> None:
        self.groups, self.read, self.corners = groups, read, corners
        self.files = dict.fromkeys(file for own in groups.values() for file in own)
        self._measured = [read(file) for file in evenly(list(self.files), _FILES_MEASURED)]
        typical_bytes = np.mean([array.nbytes for array in self._measured]) + 2 * _MOST_CORNERS
        self.share = min(1, MOST_BYTES / (typical_bytes * len(self.files)))
        self._pool: CropPool | None = None
        self._turn = 0

    def crops_to_cover(self, shape: Sequence[int]) -> int:
        """About how many crops of this shape, side by side, would show all the writing once."""
        tiles = [len(np.unique(self.corners(array) // shape, axis=0)) for array in self._measured]
        return round(np.mean(tiles) * len(self.files))

    def at(self, step: int, least: int, device: torch.device) -> CropPool:
        """With at `least` this many groups. It follows from the step, so it is alike on all ranks and on resuming."""
        turn = step // STEPS_PER_POOL if self.share < 1 else 0
        if self._pool is None or turn != self._turn:
            self._turn, self._pool = turn, None  # the old one goes first
            self._pool = CropPool(self._part(np.random.default_rng(turn), least), self.read, self.corners)
        return self._pool if self._pool.values.device == device else self._pool.to(device)

    def _part(self, rng: np.random.Generator, least: int) -> dict[int, Group]:
        """If `least` groups are too much, they give only some of their files."""
        count = min(len(self.groups), max(least, int(self.share * len(self.groups))))
        share_of_files = self.share * len(self.groups) / count
        part: dict[int, Group] = {}
        for label in np.sort(rng.choice(list(self.groups), count, replace=False)).tolist():
            files = self.groups[label]
            kept = rng.permutation(len(files))[: int(np.ceil(share_of_files * len(files)))]
            part[label] = [files[index] for index in np.sort(kept)]
        return part


def random_below(limits: Tensor) -> Tensor:
    return torch.randint(1 << 40, limits.shape, device=limits.device) % limits


def cut_evenly(array: np.ndarray, corners: np.ndarray, shape: Sequence[int], count: int) -> Tensor:
    """(at most `count`, *shape), from corners spread over the list."""
    rows, columns = corners[np.linspace(0, len(corners) - 1, min(count, len(corners))).astype(int)].T
    return torch.from_numpy(np.lib.stride_tricks.sliding_window_view(array, tuple(shape))[rows, columns])


def _starts(sizes: np.ndarray) -> np.ndarray:
    return sizes.cumsum() - sizes
