"""`make bench`: each kind of work beside its peers, in one run. It uses a GPU where there is one."""

import argparse
import gc
import tempfile
from collections.abc import Sequence
from pathlib import Path

import torch

from benchmarks import file_speed, posm_speed, scale, sherlock_speed
from benchmarks.timing import DEVICE, Bench
from scribal.corpora.layouts import describe_source

ROWS = {
    "pretraining": posm_speed.pretraining,
    "finetuning": posm_speed.finetuning,
    "sherlock": sherlock_speed.pretraining,
    "casework": file_speed.casework,
    "startup": file_speed.startup,
    "reading": file_speed.reading,
    "scale": scale.growth,
    "memory": scale.memory,
}


def corpora_in(paths: Sequence[Path]) -> dict[str, Path]:
    """A folder that holds the results page's `iam-ondb` and `iam-pages` stands for both."""
    found = []
    for path in paths:
        found += [own for name in ("iam-ondb", "iam-pages") if (own := path / name / "closed.csv").exists()] or [path]
    return {describe_source(path)[0]: path for path in found}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--data", nargs="+", type=Path, default=[], help="a pen corpus, a page corpus, or both")
    parser.add_argument("--peers", type=Path, help="a folder with posm_step.py and sift_vlad.py")
    parser.add_argument("--keras", type=Path, help="a Python with Keras, TensorFlow and JAX, for posm_step.py")
    parser.add_argument("--effort", type=float, default=1.0, help="multiplies the amount of work")
    options = parser.parse_args(arguments)
    print(torch.cuda.get_device_name() if DEVICE.type == "cuda" else f"{torch.get_num_threads()} CPU threads")
    gc.freeze()  # as experiments.run does
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), corpora_in(options.data), options.peers, options.keras, options.effort)
        for name in options.rows:
            for row in ROWS[name](bench):
                print(row, flush=True)


if __name__ == "__main__":
    main()
