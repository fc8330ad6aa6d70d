"""The `scribal` command as a new process, and what it costs."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass

SCRIBAL = ("-m", "scribal.cli")
# A process inherits its parent's peak of memory, so a small one starts the command.
_MEASURING = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss]))
sys.exit(status)
"""


@dataclass(frozen=True)
class Usage:
    """With Python's start and the imports."""

    seconds: float
    cpu_seconds: float
    gigabytes: float  # at the peak
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.2f} CPU s, at most {self.gigabytes:.2f} GB"


def usage_of(*arguments: object) -> Usage:
    """Of Python with these arguments, which must end with status 0."""
    command = [sys.executable, "-c", _MEASURING, sys.executable, *map(str, arguments)]
    as_installed = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # pip compiles the source once
    done = subprocess.run(command, capture_output=True, text=True, env=as_installed)
    if done.returncode:
        raise RuntimeError(f"{arguments} failed:\n{done.stderr}")
    output, _, measured = done.stdout.rstrip().rpartition("\n")
    seconds, cpu_seconds, peak = json.loads(measured)
    return Usage(seconds, cpu_seconds, peak / (1e9 if sys.platform == "darwin" else 1e6), output)


def median(usages: list[Usage]) -> Usage:
    return sorted(usages, key=lambda usage: usage.cpu_seconds)[len(usages) // 2]
