"""The ReLU BLSTM on a GPU: one program walks a tile of windows through all steps, with its weights on the chip.

Only the recurrence is fused. What the input adds to the gates, and the weights' gradients, are large
matrix products over all steps at once. The cell is never negative, so its ReLU is left out.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

TILE = 16  # windows; the least that tl.dot takes
MOST_UNITS = 32  # more would not fit in registers
STAGES = 1  # no copies of later steps' loads either


@triton.jit
def _gate_weights(weights, units, WIDTH: tl.constexpr):  # type: ignore[no-untyped-def]
    """This direction's four (WIDTH, WIDTH) matrices, padded with zeros."""
    row, column = tl.arange(0, WIDTH)[:, None], tl.arange(0, WIDTH)[None, :]
    at, real = weights + (tl.program_id(1) * units + row) * 4 * units + column, (row < units) & (column < units)
    return (
        tl.load(at, real, 0.0), tl.load(at + units, real, 0.0),
        tl.load(at + 2 * units, real, 0.0), tl.load(at + 3 * units, real, 0.0),
    )  # fmt: skip


@triton.jit
def _places(step, batch, steps, units, TILE: tl.constexpr, WIDTH: tl.constexpr):  # type: ignore[no-untyped-def]
    """Offsets into (batch, steps, 2, units) and (batch, steps, 2, 4 * units), and which of them are not padding."""
    window, unit = tl.program_id(0).to(tl.int64) * TILE + tl.arange(0, TILE)[:, None], tl.arange(0, WIDTH)[None, :]
    reverse = tl.program_id(1)
    start = ((window * steps + step + reverse * (steps - 1 - 2 * step)) * 2 + reverse) * units
    return start + unit, 4 * start + unit, (window < batch) & (unit < units)


@triton.jit
def forward_kernel(  # type: ignore[no-untyped-def]
    drives, weights, gates, cells, states, batch, steps, units,
    TILE: tl.constexpr, WIDTH: tl.constexpr, TRAINING: tl.constexpr,
):  # fmt: skip
    to_write, to_keep, to_show, to_new = _gate_weights(weights, units, WIDTH)
    state, cell = tl.zeros((TILE, WIDTH), tl.float32), tl.zeros((TILE, WIDTH), tl.float32)
    for step in range(steps):
        at, gate, real = _places(step, batch, steps, units, TILE, WIDTH)
        write = tl.sigmoid(tl.dot(state, to_write, tl.load(drives + gate, real, 0.0), "ieee"))
        keep = tl.sigmoid(tl.dot(state, to_keep, tl.load(drives + gate + units, real, 0.0), "ieee"))
        show = tl.sigmoid(tl.dot(state, to_show, tl.load(drives + gate + 2 * units, real, 0.0), "ieee"))
        new = tl.dot(state, to_new, tl.load(drives + gate + 3 * units, real, 0.0), "ieee")
        new = tl.where(new < 0, 0.0, new)
        cell = keep * cell + write * new
        state = show * cell
        tl.store(states + at, state, real)
        if TRAINING:
            tl.store(cells + at, cell, real)
            tl.store(gates + gate, write, real)
            tl.store(gates + gate + units, keep, real)
            tl.store(gates + gate + 2 * units, show, real)
            tl.store(gates + gate + 3 * units, new, real)


@triton.jit
def backward_kernel(  # type: ignore[no-untyped-def]
    d_states, weights, gates, cells, d_drives, batch, steps, units, TILE: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    to_write, to_keep, to_show, to_new = _gate_weights(weights, units, WIDTH)
    d_state, d_cell = tl.zeros((TILE, WIDTH), tl.float32), tl.zeros((TILE, WIDTH), tl.float32)
    for done in range(steps):
        step = steps - 1 - done
        at, gate, real = _places(step, batch, steps, units, TILE, WIDTH)
        earlier, _, has_earlier = _places(step - 1, batch * tl.minimum(step, 1), steps, units, TILE, WIDTH)
        write, keep = tl.load(gates + gate, real, 0.0), tl.load(gates + gate + units, real, 0.0)
        show, new = tl.load(gates + gate + 2 * units, real, 0.0), tl.load(gates + gate + 3 * units, real, 0.0)
        shown = (d_state + tl.load(d_states + at, real, 0.0)) * show
        total = d_cell + shown
        d_cell = total * keep
        d_write = total * new * write * (1 - write)
        d_keep = d_cell * tl.load(cells + earlier, has_earlier, 0.0) * (1 - keep)
        d_show = shown * tl.load(cells + at, real, 0.0) * (1 - show)
        d_new = tl.where(new > 0, total * write, 0.0)
        tl.store(d_drives + gate, d_write, real)
        tl.store(d_drives + gate + units, d_keep, real)
        tl.store(d_drives + gate + 2 * units, d_show, real)
        tl.store(d_drives + gate + 3 * units, d_new, real)
        d_state = tl.dot(d_write, tl.trans(to_write), None, "ieee")
        d_state = tl.dot(d_keep, tl.trans(to_keep), d_state, "ieee")
        d_state = tl.dot(d_show, tl.trans(to_show), d_state, "ieee")
        d_state = tl.dot(d_new, tl.trans(to_new), d_state, "ieee")


def _launch(kernel: Any, *tensors: Tensor, **constants: bool) -> None:
    (batch, steps, _, _), units = tensors[0].shape, tensors[1].shape[1]
    sizes = {"TILE": TILE, "WIDTH": max(16, triton.next_power_of_2(units)), "num_stages": STAGES}
    with torch.cuda.device_of(tensors[0]):
        kernel[triton.cdiv(batch, TILE), 2](*tensors, batch, steps, units, **sizes, **constants)


class _Recurrence(torch.autograd.Function):
    """drives (batch, steps, 2, 4 * units) and weights (2, units, 4 * units) -> states (batch, steps, 2, units)."""

    @staticmethod
    def forward(context: Any, drives: Tensor, weights: Tensor, training: bool) -> Tensor:
        states = drives.new_empty(*drives.shape[:3], weights.shape[1])
        gates, cells = (torch.empty_like(drives), torch.empty_like(states)) if training else (drives, states)
        _launch(forward_kernel, drives, weights, gates, cells, states, TRAINING=training)
        context.save_for_backward(weights, gates, cells, states)
        return states

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, d_states: Tensor) -> tuple[Tensor, Tensor, None]:
        weights, gates, cells, states = context.saved_tensors
        d_drives = torch.empty_like(gates)
        _launch(backward_kernel, d_states.contiguous(), weights, gates, cells, d_drives)
        before = torch.zeros_like(states)
        before[:, 1:, 0], before[:, :-1, 1] = states[:, :-1, 0], states[:, 1:, 1]
        return d_drives, before.flatten(0, 1).permute(1, 2, 0) @ d_drives.flatten(0, 1).transpose(0, 1), None


def relu_blstm(x: Tensor, input_weights: Tensor, state_weights: Tensor, bias: Tensor) -> Tensor:
    """The same function as `scribal.methods.posm.blstm.step_loop`, for float32 on a GPU."""
    drives = torch.addmm(bias.flatten(), x.flatten(0, 1), input_weights.transpose(0, 1).flatten(1))
    training = torch.is_grad_enabled() and (drives.requires_grad or state_weights.requires_grad)
    return _Recurrence.apply(drives.view(*x.shape[:2], 2, -1), state_weights.contiguous(), training).flatten(2)
