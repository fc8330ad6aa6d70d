"""A stand-in for a GPU. Its tensors hold CPU values, but refuse what CUDA or a Mac's GPU would refuse.

Those are: meeting a CPU tensor, float64, and `numpy()`. A device cannot be unregistered, so tests run this as a
process of its own: `python standin.py "NAME key=value ..." ...` runs each experiment on it.
"""

import sys
import traceback
from functools import partial

import pytest
import torch
from lightning.pytorch.accelerators import CPUAccelerator
from lightning.pytorch.strategies import SingleDeviceStrategy
from torch._decomp.decompositions import gru_cell_data, lstm_impl
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

from experiments import run, trainer

_setup_privateuseone_for_python_backend("standin")
DEVICE, aten = torch.device("standin:0"), torch.ops.aten
INDEXING = (aten.index.Tensor, aten.index_put.default, aten.index_put_.default, aten._index_put_impl_.default)
FACTORIES = (
    *(aten.empty.memory_format, aten.empty_strided.default, aten.eye.default, aten.linspace.default),
    *(aten.arange.default, aten.arange.start, aten.arange.start_step),
)


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl
    operations = 0

    def __new__(cls, held):
        if held.dtype == torch.float64:
            raise TypeError("The stand-in device has no float64.")
        tensor = cls._make_wrapper_subclass(
            cls, held.shape, held.stride(), held.storage_offset(), dtype=held.dtype, device=DEVICE
        )
        tensor.held = held
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, arguments=(), options=None):
        return compute(operation, *arguments, **options or {})

    def tolist(self):
        return self.held.tolist()

    def __reduce_ex__(self, protocol):
        return self.held.__reduce_ex__(protocol)


def compute(operation, *arguments, **options):
    OnDevice.operations += 1
    checked = (
        [arguments[0], *arguments[2:]] if operation in INDEXING else [arguments, options]
    )  # indices may be on the CPU
    on_cpu = [own for own in tree_leaves(checked) if type(own) in (torch.Tensor, torch.nn.Parameter) and own.ndim]
    if on_cpu and operation is not aten.copy_.default:
        raise RuntimeError(f"{operation} got tensors from both the CPU and the stand-in device.")
    stays = options.get("device") is None or options["device"].type == DEVICE.type
    if options.get("device"):
        options["device"] = torch.device("cpu")
    plain_arguments, plain_options = tree_map_only(OnDevice, lambda own: own.held, (arguments, options))
    result = operation(*plain_arguments, **plain_options)
    if operation._schema.is_mutable and isinstance(result, torch.Tensor):
        written = options.get("out", arguments[0])
        if written.shape == result.shape:
            return written
    return tree_map_only(torch.Tensor, OnDevice, result) if stays else result


def copy_from(source, target, non_blocking=False):
    getattr(target, "held", target).copy_(getattr(source, "held", source))
    return target


def gru_cell(inputs, state, input_weights, state_weights, input_bias=None, state_bias=None):
    return gru_cell_data(inputs, state, input_weights, input_bias, state_weights, state_bias)


kernels = torch.library.Library("aten", "IMPL")
for factory in FACTORIES:
    kernels.impl(factory, partial(compute, factory), "PrivateUse1")
kernels.impl("_copy_from", copy_from, "PrivateUse1")
# The fused recurrent cells have no CPU kernels to stand in for them.
kernels.impl("lstm.input", lstm_impl, "AutogradPrivateUse1")
kernels.impl("gru_cell", gru_cell, "AutogradPrivateUse1")
torch.standin.get_amp_supported_dtype = lambda: [torch.bfloat16, torch.float16]


if __name__ == "__main__":
    ones = torch.ones(2, device=DEVICE)
    for refused in (ones.double, ones.numpy, lambda: ones + torch.ones(2), lambda: torch.ones(2)[ones.long()]):
        with pytest.raises((RuntimeError, TypeError)):
            refused()
    CPUAccelerator.setup_device = lambda *_: None
    trainer._trainer = partial(
        lambda build, settings: build({**settings, "strategy": SingleDeviceStrategy(DEVICE)}), trainer._trainer
    )
    for command in sys.argv[1:]:
        before = OnDevice.operations
        try:
            run.main(command.split())
        except Exception:  # the other experiments still have their say
            traceback.print_exc()
            continue
        print(f"{command.split()[0]}: {OnDevice.operations - before} operations on the stand-in")
