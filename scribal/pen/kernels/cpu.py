"""The ReLU BLSTM on a CPU: each thread walks a tile of windows through all steps while it is in cache.

Inside the kernels, units and inputs are padded with zero weights to whole vectors, and a step's
operand is one matrix whose rows are [previous state | input]. The cell is never negative, so its
ReLU is left out.
"""

from typing import Any

import numba
import numpy as np
import torch
from numba import njit, prange
from torch import Tensor
from torch.nn import functional as F

from scribal.pen.kernels.simd import LANES, ROWS, if_greater, load, multiply_add, sigmoid, store

TILE = 16  # windows; a multiple of simd.ROWS
BLOCK = 4  # steps whose weight gradients are summed in one product


@njit(inline="always")
def _gather(operand: np.ndarray, row: int, column: int, sequences: np.ndarray, window: int, start: int, n: int) -> None:
    """Copy `n` values from each of TILE windows into rows of `operand`."""
    for i in range(TILE):
        for j in range(0, n, LANES):
            store(operand, row + i, column + j, load(sequences, window + i, start + j))


@njit
def _forward_tile(
    x: np.ndarray, y: np.ndarray, window: int, reverse: int, steps: int,
    weights: np.ndarray, bias: np.ndarray, gates: np.ndarray, cells: np.ndarray, operand: np.ndarray,
) -> None:  # fmt: skip
    inputs, units = x.shape[1] // steps, cells.shape[2]
    operand[:] = 0
    cells[0] = 0
    for step in range(steps):
        time = steps - 1 - step if reverse else step
        _gather(operand, 0, units, x, window, time * inputs, inputs)
        # Without gradients there is room for one step only, and it is reused.
        gate, before, after = gates[step % len(gates)], cells[step % len(cells)], cells[(step + 1) % len(cells)]
        multiply_add(gate, bias, operand[:, : len(weights)], weights)
        for i in range(TILE):
            for j in range(0, units, LANES):
                write, keep = sigmoid(load(gate, i, j)), sigmoid(load(gate, i, units + j))
                show, new = sigmoid(load(gate, i, 2 * units + j)), load(gate, i, 3 * units + j)
                new = if_greater(0.0, new, 0.0, new)
                cell = keep * load(before, i, j) + write * new
                store(gate, i, j, write)
                store(gate, i, units + j, keep)
                store(gate, i, 2 * units + j, show)
                store(gate, i, 3 * units + j, new)
                store(after, i, j, cell)
                store(operand, i, j, show * cell)
                store(y, window + i, (2 * time + reverse) * units + j, show * cell)


@njit(inline="always")
def _gate_gradients(
    d_gate: np.ndarray, d_bias: np.ndarray, d_cell: np.ndarray, d_operand: np.ndarray, d_output: np.ndarray,
    column: int, gate: np.ndarray, before: np.ndarray, after: np.ndarray,
) -> None:  # fmt: skip
    units = d_cell.shape[1]
    for i in range(TILE):
        for j in range(0, units, LANES):
            write, keep = load(gate, i, j), load(gate, i, units + j)
            show, new = load(gate, i, 2 * units + j), load(gate, i, 3 * units + j)
            shown = (load(d_operand, i, j) + load(d_output, i, column + j)) * show
            total = load(d_cell, i, j) + shown
            store(d_cell, i, j, total * keep)
            gradients = (
                total * new * write * (1.0 - write),
                total * load(before, i, j) * keep * (1.0 - keep),
                shown * load(after, i, j) * (1.0 - show),
                if_greater(new, 0.0, total * write, 0.0),
            )
            for k in range(4):
                store(d_gate, i, k * units + j, gradients[k])
                store(d_bias, 0, k * units + j, load(d_bias, 0, k * units + j) + gradients[k])


@njit
def _backward_tile(
    x: np.ndarray, y: np.ndarray, dx: np.ndarray, dy: np.ndarray, window: int, reverse: int, transposed: np.ndarray,
    gates: np.ndarray, cells: np.ndarray, d_weights: np.ndarray, d_bias: np.ndarray, scratch: tuple[np.ndarray, ...],
) -> None:  # fmt: skip
    operands, d_gates, d_operand, d_cell, zeros = scratch
    steps, units = len(gates), cells.shape[2]
    inputs = x.shape[1] // steps
    d_operand[:] = 0
    d_cell[:] = 0
    row = 0
    for step in range(steps - 1, -1, -1):
        time = steps - 1 - step if reverse else step
        column = (2 * time + reverse) * units
        d_gate = d_gates[row : row + TILE]
        _gate_gradients(
            d_gate, d_bias, d_cell, d_operand, dy[window:], column, gates[step], cells[step], cells[step + 1]
        )
        multiply_add(d_operand, zeros, d_gate, transposed)
        for i in range(TILE):
            for j in range(0, d_operand.shape[1] - units, LANES):
                gradient = load(d_operand, i, units + j)
                if reverse:
                    gradient = gradient + load(dx, window + i, time * inputs + j)
                store(dx, window + i, time * inputs + j, gradient)
        if step:
            _gather(operands, row, 0, y, window, column + (2 if reverse else -2) * units, units)
        else:
            operands[row : row + TILE] = 0
        _gather(operands, row, units, x, window, time * inputs, inputs)
        row += TILE
        if row == len(operands) or step == 0:
            multiply_add(d_weights, d_weights, operands.T, d_gates[:row])
            row = 0


@njit(parallel=True, cache=True)
def _forward(
    x: np.ndarray, y: np.ndarray, steps: int, weights: np.ndarray, bias: np.ndarray,
    gates: np.ndarray, cells: np.ndarray, operands: np.ndarray,
) -> None:  # fmt: skip
    tiles, workers = len(x) // TILE, len(operands)
    for worker in prange(workers):
        for tile in range(worker * tiles // workers, (worker + 1) * tiles // workers):
            slot = tile if len(gates) == tiles else np.int64(worker)
            for reverse in range(2):
                _forward_tile(
                    x, y, tile * TILE, reverse, steps, weights[reverse], bias[reverse],
                    gates[slot, reverse], cells[slot, reverse], operands[worker],
                )  # fmt: skip


@njit(parallel=True, cache=True)
def _backward(
    x: np.ndarray, y: np.ndarray, dx: np.ndarray, dy: np.ndarray, transposed: np.ndarray,
    gates: np.ndarray, cells: np.ndarray, d_weights: np.ndarray, d_bias: np.ndarray,
    operands: np.ndarray, d_gates: np.ndarray, d_operand: np.ndarray, d_cell: np.ndarray, zeros: np.ndarray,
) -> None:  # fmt: skip
    tiles, workers = len(x) // TILE, len(operands)
    for worker in prange(workers):
        scratch = operands[worker], d_gates[worker], d_operand[worker], d_cell[worker], zeros
        for tile in range(worker * tiles // workers, (worker + 1) * tiles // workers):
            for reverse in range(2):
                _backward_tile(
                    x, y, dx, dy, tile * TILE, reverse, transposed[reverse], gates[tile, reverse],
                    cells[tile, reverse], d_weights[worker, reverse], d_bias[worker, reverse], scratch,
                )  # fmt: skip


def _launch(kernel: Any, *arguments: Tensor | int) -> None:
    allowed = torch.get_num_threads()
    numba.set_num_threads(_threads())
    if torch.get_num_threads() != allowed:  # Numba's start-up resets the OpenMP pool that it shares with torch
        torch.set_num_threads(allowed)
    kernel(*(a.detach().contiguous().numpy() if isinstance(a, Tensor) else a for a in arguments))


def _threads() -> int:
    return min(torch.get_num_threads(), numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


class _PaddedBLSTM(torch.autograd.Function):
    """x (tiles * TILE, steps, inputs), weights (2, units + real inputs, 4 * units), bias (2, 1, 4 * units)."""

    @staticmethod
    def forward(context: Any, x: Tensor, weights: Tensor, bias: Tensor, training: bool) -> Tensor:
        (batch, steps, inputs), units = x.shape, bias.shape[-1] // 4
        workers = min(_threads(), batch // TILE)
        slots, kept = (batch // TILE, steps) if training else (workers, 1)
        gates, cells = x.new_empty(slots, 2, kept, TILE, 4 * units), x.new_empty(slots, 2, kept + 1, TILE, units)
        y, operands = x.new_empty(batch, steps, 2 * units), x.new_empty(workers, TILE, units + inputs)
        _launch(_forward, x.flatten(1), y.flatten(1), steps, weights, bias.expand(-1, TILE, -1), gates, cells, operands)
        context.save_for_backward(x, y, weights, gates, cells)
        return y

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, dy: Tensor) -> tuple[Tensor | None, Tensor, Tensor, None]:
        x, y, weights, gates, cells = context.saved_tensors
        workers, units, rows = min(_threads(), len(gates)), cells.shape[-1], weights.shape[1]
        width = units + x.shape[-1]
        # Where the input needs no gradient, only the state's columns are carried back.
        wanted = width if context.needs_input_grad[0] else units
        dx = x.new_empty(x.shape)
        d_weights = x.new_zeros(workers, 2, rows + -rows % ROWS, 4 * units)
        d_bias = x.new_zeros(workers, 2, 1, 4 * units)
        shapes = (BLOCK * TILE, width), (BLOCK * TILE, 4 * units), (TILE, wanted), (TILE, units)
        _launch(
            _backward, x.flatten(1), y.flatten(1), dx.flatten(1), dy.flatten(1), F.pad(weights.mT, (0, wanted - rows)),
            gates, cells, d_weights, d_bias, *(x.new_empty(workers, *shape) for shape in shapes),
            x.new_zeros(TILE, wanted),
        )  # fmt: skip
        return dx if context.needs_input_grad[0] else None, d_weights.sum(0)[:, :rows], d_bias.sum(0), None


def relu_blstm(x: Tensor, input_weights: Tensor, state_weights: Tensor, bias: Tensor) -> Tensor:
    """The same function as `scribal.pen.blstm.step_loop`, for float32 on a CPU."""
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
    y = _PaddedBLSTM.apply(x, weights, bias, training)
    if batch % TILE or spare:
        y = y[:batch].unflatten(-1, (2, -1))[..., :units].flatten(-2)
    return y
