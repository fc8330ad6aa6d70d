"""Real subprocesses, started as users start them. They talk on loopback only."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

LOOPBACK = {"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return str(listener.getsockname()[1])


@contextmanager
def started(*arguments, executable=sys.executable, **environment):
    process = subprocess.Popen(
        [executable, *arguments], env=os.environ | LOOPBACK | {"OMP_NUM_THREADS": "1"} | environment,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
    )  # fmt: skip
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def output_of(process, status=0):
    """It waits for all ranks, since they share the pipe."""
    output, _ = process.communicate(timeout=300)
    assert process.returncode == status, output
    return output


def python(*arguments, **options):
    with started(*arguments, **options) as process:
        return output_of(process)


def wait_for(path, process):
    while not Path(path).exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.005)
