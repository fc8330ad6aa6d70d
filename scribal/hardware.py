"""Fast paths, chosen by what the machine can do."""

import os
import shutil
import sysconfig
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import torch


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 matrix products where the hardware has them; emulated ones are slower than float32."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device.type))


@cache
def has_bfloat16(device_type: str) -> bool:
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    from llvmlite.binding import get_host_cpu_features

    return device_type == "cpu" and get_host_cpu_features().get("avx512bf16", False)


@cache
def runs_triton(device: torch.device) -> bool:
    """Triton supports Ampere and later, and builds its launcher with a C compiler and Python's headers."""
    compiler = shutil.which(os.environ["CC"]) if os.environ.get("CC") else shutil.which("gcc") or shutil.which("clang")
    header = Path(sysconfig.get_path("include"), "Python.h")
    if not (find_spec("triton") and compiler and header.is_file()):
        return False
    return torch.cuda.get_device_capability(device) >= (8, 0)


def avoid_unusable_triton(device: torch.device) -> None:
    """Recent PyTorch sends some products of the backward pass to Triton, and has no fallback if that cannot compile."""
    overrides = getattr(torch.backends, "python_native", None)
    if device.type == "cuda" and overrides is not None and not runs_triton(device):
        overrides.disable_operations("bmm")
