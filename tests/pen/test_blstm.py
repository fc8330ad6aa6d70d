import os
import subprocess
import sys

import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from scribal.methods.posm.blstm import ReluBLSTM, TanhBLSTM, aggregate_state, step_loop


@given(st.integers(1, 70), st.integers(1, 13), st.integers(1, 70), st.integers(1, 50), st.booleans())
@example(256, 32, 64, 32, True)
@example(16, 32, 2, 16, False)
def test_the_kernel_matches_the_step_loop_in_values_and_gradients(batch, steps, inputs, units, input_gradient):
    torch.manual_seed(0)
    layer, x = ReluBLSTM(inputs, units), torch.randn(batch, steps, inputs, requires_grad=input_gradient)
    wanted = [tensor for tensor in (x, *layer.parameters()) if tensor.requires_grad]
    expected, actual = step_loop(x, *layer.parameters()), layer(x)
    layer(x + 1)  # a second forward must not disturb the first one's backward
    upstream = torch.randn_like(expected)
    torch.testing.assert_close(actual, expected, atol=1e-5, rtol=1e-4)
    torch.testing.assert_close(
        torch.autograd.grad(actual, wanted, upstream),
        torch.autograd.grad(expected, wanted, upstream),
        atol=1e-3,
        rtol=1e-3,
    )
    with torch.no_grad():
        assert torch.equal(layer(x), actual)


@given(st.integers(1, 70), st.integers(1, 13), st.integers(1, 70), st.integers(1, 50))
@example(64, 32, 64, 16)
def test_mixed_precision_stays_near_the_step_loop(batch, steps, inputs, units):
    torch.manual_seed(0)
    layer, x = ReluBLSTM(inputs, units), torch.randn(batch, steps, inputs, requires_grad=True)
    layer.state_weights.data *= 0.05
    layer.bias.data[..., 3 * units :] = 4  # rounding may switch a ReLU near zero, which is no fault
    wanted = [x, *layer.parameters()]
    with torch.autocast("cpu", torch.bfloat16):
        actual = layer(x)
    expected = step_loop(*wanted)
    results = ([y, *torch.autograd.grad(y.square().sum(), wanted)] for y in (actual, expected))
    assert all((ours - exact).norm() <= 0.03 * exact.norm() for ours, exact in zip(*results, strict=True))


@given(st.integers(1, 40), st.integers(1, 13), st.integers(1, 70), st.integers(1, 40))
def test_the_tanh_cell_matches_pytorchs_in_values_and_gradients(batch, steps, inputs, units):
    torch.manual_seed(0)
    layer, x = TanhBLSTM(inputs, units), torch.randn(batch, steps, inputs, requires_grad=True)
    results = ([y, *torch.autograd.grad(y.sin().sum(), [x, *layer.parameters()])] for y in (layer(x), layer.lstm(x)[0]))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3)


def test_the_step_loop_is_the_papers_cell():
    layer = ReluBLSTM(1, 1).double()
    (
        torch.nn.init.ones_(layer.input_weights),
        torch.nn.init.zeros_(layer.state_weights),
        torch.nn.init.zeros_(layer.bias),
    )
    x = torch.tensor([[[2.0], [-1.0]]], dtype=torch.float64)
    high, low = x.flatten().sigmoid().tolist()
    states = layer(x)
    assert states.flatten().tolist() == pytest.approx([high * high * 2, high * high * 2, low * low * high * 2, 0])
    assert aggregate_state(states).tolist() == [[states[0, 1, 0].item(), states[0, 0, 1].item()]]


def test_extreme_inputs_saturate_and_nan_is_not_hidden():
    torch.manual_seed(0)
    layer, x = ReluBLSTM(3, 8), torch.tensor([[[1e4, -1e4, 1e4]], [[torch.nan, 0, 0]]])
    torch.testing.assert_close(layer(x), step_loop(x, *layer.parameters()), equal_nan=True, atol=1e-3, rtol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("features", ["+avx", "-avx"], ids=["8 lanes", "4 lanes"])
def test_narrower_processors_agree_and_keep_their_thread_count(features, tmp_path):
    script = f"""
import torch, numba, unittest.mock
numba.njit(lambda: 0)()  # Numba itself must see the real processor
with unittest.mock.patch("numba.core.codegen.get_host_cpu_features", lambda: "{features}"):
    from scribal.methods.posm.kernels import simd
from scribal.methods.posm.blstm import *
assert simd.LANES < 16
layer, x = ReluBLSTM(5, 12), torch.randn(19, 6, 5, requires_grad=True)
wanted = [x, *layer.parameters()]
gradients = [torch.autograd.grad(y.square().sum(), wanted) for y in (layer(x), step_loop(*wanted))]
torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)
assert torch.get_num_threads() == 1
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "OMP_NUM_THREADS": "1"}
    assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == 0
