"""Scaled windows (POSM sections 3.1.1, 3.1.2 and 5), cut a batch at a time from one flat array."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from scribal.formats.ink import DT, X, Y
from scribal.pen.timing import LONGEST_PAUSE, NOMINAL_INTERVAL


class Windows(nn.Module):
    """Every chain of `chain` windows of `size` points that starts on a multiple of `shift` in a document.

    A document is a sequence of files' `Ink.points`. Windows run across its files, and one that is
    too short is padded by resting on its last point. It is a module so that `.to(device)` moves it.
    """

    values: Tensor
    first: Tensor
    counts: Tensor  # of each document's chains
    before: Tensor  # chains in earlier documents

    def __init__(
        self, documents: Iterable[Sequence[np.ndarray]], features: Sequence[str], size: int, shift: int, chain: int = 1
    ) -> None:
        super().__init__()
        self.size, self.shift, self.chain = size, shift, chain
        self.time_column = features.index("t") if "t" in features else None
        tracks = [_track(np.concatenate(files), features, size * chain) for files in documents]
        lengths = torch.tensor([len(track) for track in tracks])
        self.register_buffer("values", torch.from_numpy(np.concatenate(tracks)))
        self.register_buffer("first", lengths.cumsum(0) - lengths)
        self.register_buffer("counts", (lengths - size * chain) // shift + 1)
        self.register_buffer("before", self.counts.cumsum(0) - self.counts)
        self.total = int(self.counts.sum())

    def on(self, device: torch.device) -> Windows:
        return self if self.values.device == device else self.to(device)

    def cut(self, document: Tensor, position: Tensor) -> Tensor:
        """Chain number `position` of each `document`: (n, chain, size, features), each window scaled to [0, 1]."""
        return self._chains(self.first[document].add(position, alpha=self.shift), self.chain)

    def _chains(self, starts: Tensor, chain: int) -> Tensor:
        windows = self.values.unfold(0, self.size * chain, 1).index_select(0, starts).unflatten(-1, (chain, self.size))
        if self.time_column is not None:
            windows[:, self.time_column] = windows[:, self.time_column].cumsum(-1)
        # Moving a window to the origin first, as the paper does, would not change the result.
        windows -= windows.amin(-1, keepdim=True)
        windows /= windows.amax(-1, keepdim=True).clamp_min(1e-12)
        return windows.permute(0, 2, 3, 1).contiguous()

    def draw(self, count: int, weights: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Random chains and their documents, which are chosen in proportion to `weights`, or else to their chains."""
        numbers = torch.randint(1 << 40, (count,), device=self.values.device)
        if weights is None:
            document, position = self._located(numbers % self.total)
        else:
            document = torch.multinomial(weights, count, replacement=True)
            position = numbers % self.counts[document]
        return self.cut(document, position), document

    def in_order(self, batch_size: int) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Every chain once, in batches. Neighbouring chains share most of their windows, so a batch is the distinct
        windows (n, size, features), each chain's rows of those (chains, chain), and each chain's document.
        """
        offsets = self.size * torch.arange(self.chain, device=self.values.device)
        for numbers in torch.arange(self.total, device=offsets.device).split(batch_size):
            document, position = self._located(numbers)
            starts, rows = ((self.first[document] + position * self.shift)[:, None] + offsets).unique(
                return_inverse=True
            )
            yield self._chains(starts, 1)[:, 0], rows, document

    def _located(self, numbers: Tensor) -> tuple[Tensor, Tensor]:
        document = torch.searchsorted(self.before[1:], numbers, right=True)
        return document, numbers - self.before[document]


def _track(points: np.ndarray, features: Sequence[str], least: int) -> np.ndarray:
    """(points, features). The column for t holds intervals, which `cut` sums within each window."""
    if (missing := least - len(points)) > 0:
        points = np.pad(points, ((0, missing), (0, 0)), mode="edge")
        points[-missing:, DT] = 0

    def column(feature: str) -> np.ndarray:
        if feature in ("t", "dt"):
            return np.nan_to_num(points[:, DT], nan=NOMINAL_INTERVAL).clip(0, LONGEST_PAUSE)
        values = points[:, X if feature.endswith("x") else Y]
        return np.diff(values, prepend=values[0]) if feature.startswith("d") else values

    return np.column_stack([column(feature) for feature in features]).astype(np.float32)
