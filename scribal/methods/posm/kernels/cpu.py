"""The CPU kernel as a differentiable torch function. It pads, allocates and launches; `tiles` computes."""

import sys
import threading
from functools import lru_cache
from typing import Any

import numba
import numpy as np
import torch
from numba.core import event
from torch import Tensor
from torch.nn import functional as F
from tqdm import tqdm

from scribal.methods.posm.kernels import tiles
from scribal.methods.posm.kernels.products import FAST_PAIRS, ROWS
from scribal.methods.posm.kernels.simd import LANES
from scribal.methods.posm.kernels.tiles import BLOCK, TILE


class _CompilingNotice(event.Listener):
    """Numba compiles a kernel only if its cache has none, and is silent meanwhile."""

    def on_start(self, event: Any) -> None:
        if (kernel := event.data["dispatcher"]) in (tiles.forward, tiles.backward):
            notice = f"Compiling the BLSTM's {kernel.__name__} kernel. This takes about half a minute, and only once."
            tqdm.write(notice, sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompilingNotice())


def blstm(x: Tensor, input_weights: Tensor, state_weights: Tensor, bias: Tensor, tanh: bool = False) -> Tensor:
    """The same function as `scribal.methods.posm.blstm.step_loop`, or with the usual cell, for float32 on a CPU.

    Autocast allows bfloat16 products.
    """
    (batch, _, inputs), units = x.shape, state_weights.shape[1]
    if spare := -units % LANES:
        input_weights, state_weights, bias = (
            F.pad(w.unflatten(-1, (4, units)), (0, spare)).flatten(-2)
            for w in (input_weights, F.pad(state_weights, (0, 0, 0, spare)), bias)
        )
    if inputs % LANES or batch % TILE:
        x = F.pad(x, (0, -inputs % LANES, 0, 0, 0, -batch % TILE))
    weights = torch.cat([state_weights, input_weights], 1)
    training = torch.is_grad_enabled() and any(t.requires_grad for t in (x, weights, bias))
    y = _PaddedBLSTM.apply(x, weights, bias, tanh, training, FAST_PAIRS and torch.is_autocast_enabled("cpu"))
    if batch % TILE or spare:
        y = y[:batch].unflatten(-1, (2, -1))[..., :units].flatten(-2)
    return y


class _PaddedBLSTM(torch.autograd.Function):
    """x (tiles * TILE, steps, inputs), weights (2, units + real inputs, 4 * units), bias (2, 1, 4 * units)."""

    @staticmethod
    def forward(
        context: Any, x: Tensor, weights: Tensor, bias: Tensor, tanh: bool, training: bool, pairs: bool
    ) -> Tensor:
        (batch, steps, inputs), units = x.shape, bias.shape[-1] // 4
        workers = min(_threads(), batch // TILE)
        slots, kept = (batch // TILE, steps) if training else (workers, 1)
        gates, cells = x.new_empty(slots, 2, kept, TILE, 4 * units), x.new_empty(slots, 2, kept + 1, TILE, units)
        y = x.new_empty(batch, steps, 2 * units)
        context.save_for_backward(x, y, weights, gates, cells)
        context.tanh, context.pairs = tanh, pairs
        pairs &= inputs > LANES  # a first layer's few inputs are coordinates, which need their precision
        _launch(
            tiles.forward, x.flatten(1), y.flatten(1), steps, tanh, _paired(weights) if pairs else weights,
            bias.expand(-1, TILE, -1), gates, cells,
            *_scratch(workers, (TILE, units + inputs), (pairs * TILE, units + inputs)),
        )  # fmt: skip
        return y

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, dy: Tensor) -> tuple[Tensor | None, Tensor, Tensor, None, None, None]:
        x, y, weights, gates, cells = context.saved_tensors
        workers, units, rows = min(_threads(), len(gates)), cells.shape[-1], weights.shape[1]
        width, depth = units + x.shape[-1], context.pairs * BLOCK * TILE // 2
        # Where the input needs no gradient, only the state's columns are carried back.
        wanted = width if context.needs_input_grad[0] else units
        transposed = F.pad(weights.mT, (0, wanted - rows))
        dx = x.new_empty(x.shape)
        d_weights = x.new_zeros(workers, 2, rows + -rows % ROWS, 4 * units)
        d_bias = x.new_zeros(workers, 2, 1, 4 * units)
        shapes = (BLOCK * TILE, width), (BLOCK * TILE, 4 * units), (TILE, wanted), (TILE, units)
        _launch(
            tiles.backward, x.flatten(1), y.flatten(1), dx.flatten(1), dy.flatten(1),
            _paired(transposed) if context.pairs else transposed, gates, cells, d_weights, d_bias,
            *_scratch(workers, *shapes, (TILE, wanted), (depth, 4 * units), (depth, width)), context.tanh,
        )  # fmt: skip
        gradients = dx if context.needs_input_grad[0] else None, d_weights.sum(0)[:, :rows], d_bias.sum(0)
        return *gradients, None, None, None


def _paired(weights: Tensor) -> np.ndarray:
    """`products.paired_rows` for both directions."""
    if spare := -weights.shape[1] % (2 * LANES):
        weights = F.pad(weights, (0, 0, 0, spare))
    bits = weights.to(torch.bfloat16, memory_format=torch.contiguous_format).view(torch.uint16).numpy()
    blocks = bits.reshape(2, -1, 2, LANES, bits.shape[2]).astype(np.uint32)
    pairs = blocks[:, :, 0] | blocks[:, :, 1] << 16
    return pairs.view(np.float32).reshape(2, -1, bits.shape[2])


def _scratch(workers: int, *shapes: tuple[int, int]) -> list[np.ndarray]:
    """Zeros at first, and then kept for the calling thread's next launch."""
    return _scratch_of(threading.get_ident(), workers, shapes)


@lru_cache
def _scratch_of(_thread: int, workers: int, shapes: tuple[tuple[int, int], ...]) -> list[np.ndarray]:
    # From torch, which aligns its memory for whole vectors.
    return [torch.zeros(workers, *shape, dtype=torch.float32).numpy() for shape in shapes]


def _launch(kernel: Any, *arguments: Tensor | np.ndarray | int) -> None:
    allowed = torch.get_num_threads()
    numba.set_num_threads(_threads())
    if torch.get_num_threads() != allowed:  # Numba's start-up resets the OpenMP pool that it shares with torch
        torch.set_num_threads(allowed)
    kernel(*(a.contiguous().numpy() if isinstance(a, Tensor) else a for a in arguments))


def _threads() -> int:
    return min(torch.get_num_threads(), numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
