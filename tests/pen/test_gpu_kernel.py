"""Triton decides between interpreter and compiler on import, so each check has a process of its own."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
import torch

from scribal.methods.posm.blstm import ReluBLSTM, fastest_for, step_loop

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("triton"), reason="Triton is not installed")]


def agree_over_random_shapes(device):
    from scribal.methods.posm.kernels.gpu import relu_blstm

    torch.manual_seed(0)
    random = [[int(torch.randint(1, most + 1, ())) for most in (40, 7, 70, 32)] for _ in range(8)]
    for batch, steps, inputs, units in [(16, 12, 2, 32), (1, 1, 1, 1), *random]:
        layer = ReluBLSTM(inputs, units).to(device)
        torch.nn.init.normal_(layer.bias)
        wanted = [torch.randn(batch, steps, inputs, device=device, requires_grad=True), *layer.parameters()]
        expected, actual = step_loop(*wanted), relu_blstm(*wanted)
        upstream = torch.randn_like(expected)
        torch.testing.assert_close(actual, expected, atol=1e-5, rtol=1e-4)
        gradients = (torch.autograd.grad(y, wanted, upstream) for y in (actual, expected))
        torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)
        with torch.no_grad():
            torch.testing.assert_close(relu_blstm(*wanted), actual)


def compile_for(capability):
    import triton
    from triton.backends.compiler import GPUTarget

    from scribal.methods.posm.kernels import gpu

    for kernel, own in ((gpu.forward_kernel, {"TRAINING": True}), (gpu.backward_kernel, {})):
        constants = {"TILE": gpu.TILE, "WIDTH": gpu.MOST_UNITS, **own}
        kinds = dict.fromkeys(("batch", "steps", "units"), "i32") | dict.fromkeys(constants, "constexpr")
        source = triton.compiler.ASTSource(
            kernel, {name: kinds.get(name, "*fp32") for name in kernel.arg_names}, constants
        )
        compiled = triton.compile(source, GPUTarget("cuda", int(capability), 32), {"num_stages": gpu.STAGES})
        assert compiled.asm["cubin"] and f"sm_{capability}" in compiled.asm["ptx"]
        assert compiled.metadata.shared < 48 * 1024


def in_own_process(function, argument, **environment):
    command = [sys.executable, __file__, function.__name__, argument]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_interpreted_kernel_matches_the_step_loop():
    in_own_process(agree_over_random_shapes, "cpu", TRITON_INTERPRET="1")


@pytest.mark.parametrize("capability", ["80", "90"])
def test_the_kernel_compiles(capability, tmp_path):
    in_own_process(compile_for, capability, TRITON_CACHE_DIR=str(tmp_path))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_the_kernel_matches_the_step_loop_on_a_gpu():
    if fastest_for(ReluBLSTM(2, 32).cuda().bias) is step_loop:
        pytest.skip("Triton does not run on this GPU")
    agree_over_random_shapes("cuda")


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2])
