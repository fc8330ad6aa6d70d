"""Bidirectional LSTMs as Keras builds them: (batch, steps, inputs) -> (batch, steps, 2 * units)."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

import torch
from torch import Tensor, nn

from scribal.hardware import runs_triton


def step_loop(x: Tensor, input_weights: Tensor, state_weights: Tensor, bias: Tensor) -> Tensor:
    """The ReLU BLSTM by its definition, on any device.

    Weights are (direction, inputs or units or 1, 4 * units), their gates in the order input,
    forget, output, candidate.
    """
    both_ways = torch.stack([x, x.flip(1)]).permute(2, 0, 1, 3)
    state = cell = x.new_zeros(2, x.shape[0], state_weights.shape[1])
    states = []
    for drive in (both_ways @ input_weights + bias).unbind():
        write, keep, show, new = torch.baddbmm(drive, state, state_weights).chunk(4, -1)
        cell = keep.sigmoid() * cell + write.sigmoid() * new.relu()
        state = show.sigmoid() * cell.relu()
        states.append(state)
    forward, backward = torch.stack(states, 2)
    return torch.cat([forward, backward.flip(1)], -1)


class ReluBLSTM(nn.Module):
    """The paper's `32*relu`: ReLU where the usual cell has tanh. Its states are unbounded, so they stay in float32."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.input_weights = nn.Parameter(torch.empty(2, inputs, 4 * units))
        self.state_weights = nn.Parameter(torch.empty(2, units, 4 * units))
        self.bias = nn.Parameter(torch.zeros(2, 1, 4 * units))
        for direction in range(2):
            nn.init.xavier_uniform_(self.input_weights.data[direction])
            nn.init.orthogonal_(self.state_weights.data[direction])
        self.bias.data[..., units : 2 * units] = 1

    def forward(self, x: Tensor) -> Tensor:
        function = fastest_for(self.bias)
        # Only the CPU's kernel can lower its products' precision and leave that of the states.
        with nullcontext() if x.is_cpu and function is not step_loop else torch.autocast(x.device.type, enabled=False):
            return function(x.to(self.bias.dtype), self.input_weights, self.state_weights, self.bias)


def fastest_for(bias: Tensor) -> Callable[..., Tensor]:
    """A fused kernel where there is one. They are imported late: Numba is slow to load, and Triton not everywhere."""
    if torch.compiler.is_exporting():  # a kernel cannot be traced
        return step_loop
    if bias.dtype == torch.float32 and bias.is_cpu:
        from scribal.methods.posm.kernels import cpu

        return cpu.blstm
    if bias.dtype == torch.float32 and bias.is_cuda and runs_triton(bias.device):
        from scribal.methods.posm.kernels import gpu

        if bias.shape[-1] <= 4 * gpu.MOST_UNITS:
            return gpu.relu_blstm
    return step_loop


class TanhBLSTM(nn.Module):
    """The usual cell. cuDNN runs it well; on a CPU, our kernel is several times as fast at this size."""

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, units, batch_first=True, bidirectional=True)
        for name, bias in self.lstm.named_parameters():
            if name.startswith("bias_ih"):
                bias.data[units : 2 * units] = 1

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            if not x.is_cpu or (fused := fastest_for(self.lstm.bias_ih_l0)) is step_loop:  # type: ignore[arg-type]
                return self.lstm(x)[0]
        inputs, states, *biases = map(_in_our_layout, zip(*self.lstm.all_weights, strict=True))
        return fused(x, inputs, states, sum(biases), tanh=True)


def _in_our_layout(directions: Sequence[Tensor]) -> Tensor:
    """One of `nn.LSTM`'s weights or biases, for both directions, as `step_loop` takes it."""
    write, keep, new, show = torch.stack(list(directions)).view(2, len(directions[0]), -1).mT.chunk(4, -1)
    return torch.cat([write, keep, show, new], -1)


def aggregate_state(states: Tensor) -> Tensor:
    """Each direction's last state, side by side (section 3.2): (batch, steps, 2 * units) -> (batch, 2 * units)."""
    units = states.shape[-1] // 2
    return torch.cat([states[:, -1, :units], states[:, 0, units:]], -1)
