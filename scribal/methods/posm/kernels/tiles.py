"""A BLSTM on a CPU: each thread walks a tile of windows through all steps while it is in cache.

Inside the kernels, units and inputs are padded with zero weights to whole vectors, and a step's
operand is one matrix whose rows are [previous state | input]. `squashes` chooses the tanh cell; the
ReLU cell is never negative, so its second ReLU is left out. In mixed precision the products take
bfloat16 pairs, made in `room`, while sums, gates and cells stay in float32. Otherwise `room` is empty.
"""

import numpy as np
from numba import njit, prange

from scribal.methods.posm.kernels.products import multiply_add, multiply_add_pairs, paired_columns, paired_rows
from scribal.methods.posm.kernels.simd import LANES, if_greater, load, prefetch, sigmoid, store, tanh

TILE = 16  # windows; a multiple of products.ROWS
BLOCK = 4  # steps whose weight gradients are summed in one product


@njit(inline="always")
def _gather(operand: np.ndarray, row: int, column: int, sequences: np.ndarray, window: int, start: int, n: int) -> None:
    """Copy `n` values from each of TILE windows into rows of `operand`."""
    for i in range(TILE):
        for j in range(0, n, LANES):
            store(operand, row + i, column + j, load(sequences, window + i, start + j))


@njit(inline="always")
def _times_weights(out: np.ndarray, start: np.ndarray, left: np.ndarray, weights: np.ndarray, room: np.ndarray) -> None:
    if room.size:
        multiply_add_pairs(out, start, paired_columns(room, left), weights)
    else:
        multiply_add(out, start, left, weights)


@njit
def _forward_tile(
    x: np.ndarray, y: np.ndarray, window: int, reverse: int, steps: int, squashes: bool,
    weights: np.ndarray, bias: np.ndarray, gates: np.ndarray, cells: np.ndarray, operand: np.ndarray, room: np.ndarray,
) -> None:  # fmt: skip
    inputs, units = x.shape[1] // steps, cells.shape[2]
    operand[:] = 0
    cells[0] = 0
    for step in range(steps):
        time = steps - 1 - step if reverse else step
        _gather(operand, 0, units, x, window, time * inputs, inputs)
        # Without gradients there is room for one step only, and it is reused.
        gate, before, after = gates[step % len(gates)], cells[step % len(cells)], cells[(step + 1) % len(cells)]
        _times_weights(gate, bias, operand, weights, room)
        later = time - 1 if reverse else time + 1
        for i in range(TILE):
            # What the next step needs; waiting for memory would take a third of the time.
            prefetch(x, window + i, later * inputs, inputs)
            prefetch(y, window + i, (2 * later + reverse) * units, units)
            prefetch(gate, TILE + i, 0, 4 * units)
            prefetch(after, TILE + i, 0, units)
            for j in range(0, units, LANES):
                write, keep = sigmoid(load(gate, i, j)), sigmoid(load(gate, i, units + j))
                show, new = sigmoid(load(gate, i, 2 * units + j)), load(gate, i, 3 * units + j)
                new = tanh(new) if squashes else if_greater(0.0, new, 0.0, new)
                cell = keep * load(before, i, j) + write * new
                state = show * (tanh(cell) if squashes else cell)
                store(gate, i, j, write)
                store(gate, i, units + j, keep)
                store(gate, i, 2 * units + j, show)
                store(gate, i, 3 * units + j, new)
                store(after, i, j, cell)
                store(operand, i, j, state)
                store(y, window + i, (2 * time + reverse) * units + j, state)


@njit(inline="always")
def _gate_gradients(
    d_gate: np.ndarray, d_bias: np.ndarray, d_cell: np.ndarray, d_operand: np.ndarray, d_output: np.ndarray,
    column: int, gate: np.ndarray, before: np.ndarray, after: np.ndarray, squashes: bool,
) -> None:  # fmt: skip
    units = d_cell.shape[1]
    for i in range(TILE):
        for j in range(0, units, LANES):
            write, keep = load(gate, i, j), load(gate, i, units + j)
            show, new = load(gate, i, 2 * units + j), load(gate, i, 3 * units + j)
            shown = (load(d_operand, i, j) + load(d_output, i, column + j)) * show
            cell = tanh(load(after, i, j)) if squashes else load(after, i, j)
            total = load(d_cell, i, j) + (shown * (1.0 - cell * cell) if squashes else shown)
            store(d_cell, i, j, total * keep)
            gradients = (
                total * new * write * (1.0 - write),
                total * load(before, i, j) * keep * (1.0 - keep),
                shown * cell * (1.0 - show),
                total * write * (1.0 - new * new) if squashes else if_greater(new, 0.0, total * write, 0.0),
            )
            for k in range(4):
                store(d_gate, i, k * units + j, gradients[k])
                store(d_bias, 0, k * units + j, load(d_bias, 0, k * units + j) + gradients[k])


@njit
def _backward_tile(
    x: np.ndarray, y: np.ndarray, dx: np.ndarray, dy: np.ndarray, window: int, reverse: int, transposed: np.ndarray,
    gates: np.ndarray, cells: np.ndarray, d_weights: np.ndarray, d_bias: np.ndarray, scratch: tuple[np.ndarray, ...],
    squashes: bool,
) -> None:  # fmt: skip
    operands, d_gates, d_operand, d_cell, zeros, room, operand_room = scratch
    steps, units = len(gates), cells.shape[2]
    inputs = x.shape[1] // steps
    d_operand[:] = 0
    d_cell[:] = 0
    row = 0
    for step in range(steps - 1, -1, -1):
        time = steps - 1 - step if reverse else step
        column = (2 * time + reverse) * units
        d_gate, earlier = d_gates[row : row + TILE], time + 1 if reverse else time - 1
        for i in range(TILE):
            prefetch(x, window + i, time * inputs, inputs)
            prefetch(dx, window + i, time * inputs, inputs)
            prefetch(y, window + i, (2 * earlier + reverse) * units, units)
            prefetch(dy, window + i, (2 * earlier + reverse) * units, units)
            prefetch(gates[step], i - TILE, 0, 4 * units)
            prefetch(cells[step], i - TILE, 0, units)
        _gate_gradients(
            d_gate, d_bias, d_cell, d_operand, dy[window:], column, gates[step], cells[step], cells[step + 1], squashes
        )
        _times_weights(d_operand, zeros, d_gate, transposed, room)
        for i in range(TILE):
            for j in range(0, d_operand.shape[1] - units, LANES):
                gradient = load(d_operand, i, units + j)
                if reverse:
                    gradient = gradient + load(dx, window + i, time * inputs + j)
                store(dx, window + i, time * inputs + j, gradient)
        if step:
            _gather(operands, row, 0, y, window, (2 * earlier + reverse) * units, units)
        else:
            operands[row : row + TILE] = 0
        _gather(operands, row, units, x, window, time * inputs, inputs)
        row += TILE
        if row == len(operands) or step == 0:
            if room.size:
                left = paired_rows(operand_room, operands[:row]).T
                multiply_add_pairs(d_weights, d_weights, left, paired_rows(room, d_gates[:row]))
            else:
                multiply_add(d_weights, d_weights, operands.T, d_gates[:row])
            row = 0


@njit(parallel=True, cache=True)
def forward(
    x: np.ndarray, y: np.ndarray, steps: int, squashes: bool, weights: np.ndarray, bias: np.ndarray,
    gates: np.ndarray, cells: np.ndarray, operands: np.ndarray, rooms: np.ndarray,
) -> None:  # fmt: skip
    tiles, workers = len(x) // TILE, len(operands)
    for worker in prange(workers):
        for tile in range(worker * tiles // workers, (worker + 1) * tiles // workers):
            slot = tile if len(gates) == tiles else np.int64(worker)
            for reverse in range(2):
                _forward_tile(
                    x, y, tile * TILE, reverse, steps, squashes, weights[reverse], bias[reverse],
                    gates[slot, reverse], cells[slot, reverse], operands[worker], rooms[worker],
                )  # fmt: skip


@njit(parallel=True, cache=True)
def backward(
    x: np.ndarray, y: np.ndarray, dx: np.ndarray, dy: np.ndarray, transposed: np.ndarray,
    gates: np.ndarray, cells: np.ndarray, d_weights: np.ndarray, d_bias: np.ndarray,
    operands: np.ndarray, d_gates: np.ndarray, d_operand: np.ndarray, d_cell: np.ndarray, zeros: np.ndarray,
    rooms: np.ndarray, operand_rooms: np.ndarray, squashes: bool,
) -> None:  # fmt: skip
    tiles, workers = len(x) // TILE, len(operands)
    for worker in prange(workers):
        scratch = (
            operands[worker], d_gates[worker], d_operand[worker], d_cell[worker], zeros[worker],
            rooms[worker], operand_rooms[worker],
        )  # fmt: skip
        for tile in range(worker * tiles // workers, (worker + 1) * tiles // workers):
            for reverse in range(2):
                _backward_tile(
                    x, y, dx, dy, tile * TILE, reverse, transposed[reverse], gates[tile, reverse],
                    cells[tile, reverse], d_weights[worker, reverse], d_bias[worker, reverse], scratch, squashes,
                )  # fmt: skip
