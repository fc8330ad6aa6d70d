"""A setting of the C library's allocator, for processes that are ours alone."""

import ctypes
import platform


def keep_freed_memory() -> None:
    """Stop glibc returning large buffers to the system: faulting them back in costs a fifth of a training step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        for option in (trim_threshold, mmap_threshold):
            ctypes.CDLL(None).mallopt(option, 512 << 20)
