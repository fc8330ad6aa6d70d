"""Windows a second of `posm_pretrain`, whole loop included, beside bare PyTorch loops on ready-made tensors."""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import torch

from experiments.config import load_config
from experiments.launch import execute
from scribal.pen.blstm import step_loop
from scribal.pen.networks import Reconstructor


def ours(batch: int, windows: int, overrides: list[str]) -> float:
    with tempfile.TemporaryDirectory() as root, contextlib.redirect_stdout(sys.stderr):
        keys = [
            f"data.batch_size={batch}",
            f"trainer.max_steps={windows // batch}",
            f"run.root={root}",
            "evaluation.splits=[]",
        ]
        folder = execute(load_config("posm_pretrain", [*keys, "trainer.accelerator=cpu", *overrides]))
        return json.loads((folder / "metrics.json").read_bytes())["train/samples_per_second"]


def plain_loop(batch: int, seconds: float = 4) -> float:
    model, windows = Reconstructor(), torch.rand(batch, 32, 2)
    optimizer, times = torch.optim.Adam(model.parameters(), fused=True), [0.0]
    with patch("scribal.pen.kernels.cpu.relu_blstm", step_loop):
        while sum(times) < seconds:
            start = time.perf_counter()
            optimizer.zero_grad()
            (model(windows, windows < 0.2) - windows).square().mean().backward()
            optimizer.step()
            times.append(time.perf_counter() - start)
    return batch / sorted(times)[len(times) // 2]


def outside_peer(peers: Path, batch: int) -> float:
    output = subprocess.check_output([sys.executable, str(peers / "posm_step.py"), "torch", str(batch)])
    return json.loads(output)[str(batch)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    parser.add_argument("--peers", type=Path, help="a folder with posm_step.py")
    parser.add_argument("--windows", type=int, default=200_000, help="trained on at each batch size")
    options = parser.parse_intermixed_args()
    ours(64, 128, options.overrides)  # compiles the kernels and fills the cache
    rows = []
    for batch in (64, 256, 1024):
        rates = {"step loop": plain_loop(batch)}
        if options.peers:
            rates["posm_step.py torch"] = outside_peer(options.peers, batch)
        rate = ours(batch, options.windows, options.overrides)
        ratios = "; ".join(f"{rate / theirs:.1f}x {name} ({theirs:,.0f})" for name, theirs in rates.items())
        rows.append(f"batch {batch}: {rate:,.0f} windows a second; {ratios}")
    print(f"{torch.get_num_threads()} CPU threads", *rows, sep="\n")


if __name__ == "__main__":
    main()
