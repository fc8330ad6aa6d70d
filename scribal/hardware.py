"""Fast paths, chosen by what the machine can do."""

import os
import shutil
from functools import cache
from importlib.util import find_spec

import torch


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 matrix products where the hardware has them; emulated ones are slower than float32."""
    return torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device.type))


@cache
def _has_bfloat16(device_type: str) -> bool:
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    from llvmlite.binding import get_host_cpu_features

    return device_type == "cpu" and get_host_cpu_features().get("avx512bf16", False)


@cache
def runs_triton(device: torch.device) -> bool:
    """Triton supports Ampere and later, and builds its launcher with a C compiler."""
    compiler = os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")
    return bool(find_spec("triton") and compiler) and torch.cuda.get_device_capability(device) >= (8, 0)
