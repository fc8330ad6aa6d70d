"""Commands on a usual job and on one ten times as large, with synthetic data: their time and peak memory."""

import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.file_speed import SCRIBAL
from benchmarks.timing import Bench, output_of
from scribal.corpora.synthetic import sheet_as_page
from scribal.corpora.synthetic.hand import Hand
from scribal.corpora.synthetic.rendering import as_inkml
from scribal.files import write_text
from scribal.formats.ink import Ink
from scribal.methods.rootsift import RootSift
from scribal.recognition.gallery import Entry, Gallery

Command = tuple[object, ...]
# A process inherits its parent's peak, so a small one starts the command.
_PEAK = """
import resource, subprocess, sys
subprocess.check_call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def growth(bench: Bench) -> Iterator[str]:
    jobs: dict[str, tuple[int, Callable[[Path, int], dict[str, Command]]]] = {
        "writers in the gallery": (1000, _gallery),
        "points in a recording": (10_000, _recording),
    }
    for unit, (usual, make) in jobs.items():
        sizes = [max(usual // 20, round(bench.effort * usual)) * factor for factor in (1, 10)]
        small, large = (make(bench.scratch / f"{make.__name__}{size}", size) for size in sizes)
        for name in small:
            (quick, _), (slow, peak) = _measured(small[name]), _measured(large[name])
            yield f"{name}, {sizes[0]:,} and {sizes[1]:,} {unit}: {quick:.1f} and {slow:.1f} s, at most {peak:.1f} GB"


def _gallery(folder: Path, writers: int) -> dict[str, Command]:
    """One real vector with noise stands for each writer, and there is no calibration until `enroll` makes it."""
    folder.mkdir()
    Image.fromarray(page := sheet_as_page(0, 1)).save(folder / "page.png")
    one, rng = RootSift().describe([[page]]), np.random.default_rng(0)
    hands = one[np.zeros(writers, int)]
    hands.vectors[:] += rng.standard_normal(hands.vectors.shape, np.float32) * np.float32(0.003)
    entries = [Entry(f"{n}", f"{n}", {"path": f"{n}"}, f"{n}", {}, bytes(30_000)) for n in range(writers)]
    Gallery("page", None, entries, hands, Gallery.of("page", None, entries[:1], one).calibration).save(folder / "g")
    arguments = folder / "page.png", "--gallery", folder / "g"
    return {"identify": ("identify", *arguments), "enroll": ("enroll", *arguments, "--writer=new")}


def _recording(folder: Path, points: int) -> dict[str, Command]:
    rng = np.random.default_rng(0)
    line = Hand.invent(rng, left_handed=False).write_line(rng, 6)
    rows = np.arange(points) % len(line.xy)
    write_text(folder / "long.inkml", as_inkml(Ink(line.xy[rows], np.arange(points) / 100, line.starts_stroke[rows])))
    return {"embed": ("embed", folder / "long.inkml", folder / "out.npz")}


def _measured(arguments: Command) -> tuple[float, float]:
    """Seconds and gigabytes."""
    start = time.perf_counter()
    peak = output_of("-c", _PEAK, sys.executable, *SCRIBAL, *arguments).split()[-1]
    return time.perf_counter() - start, int(peak) / (1e9 if sys.platform == "darwin" else 1e6)
