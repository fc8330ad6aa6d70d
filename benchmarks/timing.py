"""What the speed benchmarks share."""

import contextlib
import json
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch

from experiments.config import load_config
from experiments.launch import execute

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


@dataclass(frozen=True)
class Bench:
    scratch: Path
    data: dict[str, Path]  # real corpora by kind; synthetic writers stand in for the others
    peers: Path | None = None  # a folder with posm_step.py and sift_vlad.py
    keras: Path | None = None  # a Python that has Keras, TensorFlow and JAX
    effort: float = 1.0  # multiplies the amount of work

    def label(self, kind: str) -> str:
        return "" if kind in self.data else " (synthetic)"

    def data_keys(self, kind: str) -> list[str]:
        return [f"data.path={self.data[kind]}"] if kind in self.data else []

    def training_rate(self, experiment: str, kind: str, batch: int, samples: int, *keys: str) -> float:
        """Samples a second of a run's whole loop, with its data, logging and checkpoints."""
        steps = max(2, round(self.effort * samples * (1 if DEVICE.type == "cpu" else 20) / batch))
        for count in (2, steps):  # the first fills the caches and loads the kernels
            own = [
                f"data.batch_size={batch}",
                f"trainer.max_steps={count}",
                f"run.root={self.scratch}",
                f"seed={count}",
            ]
            own += ["trainer.limit_val_batches=0", "evaluation.splits=[]", "trainer.enable_progress_bar=false"]
            with contextlib.redirect_stdout(None):
                folder = execute(load_config(experiment, [*own, *self.data_keys(kind), *keys]))
        return json.loads((folder / "metrics.json").read_bytes())["train/samples_per_second"]

    def seconds(self, work: Callable[[], object], repeats: int = 1) -> float:
        """The median of a call, after one to warm up if there are several."""
        times = []
        for _ in range(1 + max(1, round(self.effort * repeats)) if repeats > 1 else 1):
            start = time.perf_counter()
            work()
            if DEVICE.type == "cuda":
                torch.cuda.synchronize()
            times.append(time.perf_counter() - start)
        return sorted(times[1:] or times)[(len(times) - 1) // 2]


def output_of(*arguments: object, python: object = sys.executable) -> str:
    done = subprocess.run([str(part) for part in (python, *arguments)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{arguments} failed:\n{done.stderr}")
    return done.stdout


def rates_row(work: str, ours: float, peers: dict[str, float]) -> str:
    ratios = "; ".join(
        f"{ours / rate:.1f}x {name} ({rate:,.0f})" for name, rate in sorted(peers.items(), key=lambda p: -p[1])
    )
    return f"{work}: {ours:,.0f} a second; {ratios}"


def times_row(work: str, ours: float, peers: dict[str, float]) -> str:
    return "; ".join([f"{work}: {ours:.2f} s", *(f"{s / ours:.1f}x {name} ({s:.2f} s)" for name, s in peers.items())])
