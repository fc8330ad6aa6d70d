"""The `scribal` command and the first read of a corpus, as new processes, beside plain scripts."""

import json
import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch
from xml.etree import ElementTree

import numpy as np

from benchmarks.timing import Bench, output_of, times_row
from scribal.corpora.layouts import find_manifest
from scribal.corpora.manifest import Manifest
from scribal.corpora.splits import split_for
from scribal.corpora.synthetic import synthetic_corpus
from scribal.corpora.synthetic.hand import Hand
from scribal.corpora.synthetic.rendering import as_iam_xml
from scribal.files import write_csv, write_text

SCRIBAL = ("-c", "import sys; from scribal.cli import main; sys.exit(main())")
_LOAD = """
import gc, sys, time
from experiments.config import load_config
from experiments.inputs import load_inputs
gc.freeze()  # as experiments.run does
start = time.perf_counter()
load_inputs(load_config("posm_pretrain", [f"data.path={sys.argv[1]}"]))
print(time.perf_counter() - start)
"""


def casework(bench: Bench) -> Iterator[str]:
    source = bench.data.get("page") or synthetic_corpus("page", max(2, round(24 * bench.effort)))
    manifest = split_for(find_manifest(source, "page"), "writer")
    listed, gallery = _listed(manifest, bench.scratch / "pages.csv"), bench.scratch / "gallery"
    writer_of, answers, peers = {sample.document: sample.writer for sample in manifest.samples}, [], {}

    def ours() -> None:
        output_of(*SCRIBAL, "enroll", listed, "--split=train", "--gallery", gallery)
        answers.extend(
            json.loads(output_of(*SCRIBAL, "identify", listed, "--split=test", "--gallery", gallery, "--json"))
        )

    scripts = {"plain SIFT and VLAD": Path(__file__).with_name("plain_sift.py")}
    for name, script in ({"sift_vlad.py": bench.peers / "sift_vlad.py"} if bench.peers else scripts).items():
        start = time.perf_counter()
        top1 = json.loads(output_of(script, listed))["test/document/top1"]
        peers[f"{name}, top-1 {top1:.2%}"] = time.perf_counter() - start
    seconds = bench.seconds(ours)
    top1 = np.mean([a["candidates"][0]["writer"] == writer_of[a.get("document", a["path"])] for a in answers])
    yield times_row(f"enroll and identify{bench.label('page')}, top-1 {top1:.2%}", seconds, peers)

    page = manifest.root / manifest.split("test")[0].path
    for name, arguments in (("--help", ["--help"]), ("identify, one page", ["identify", page, "--gallery", gallery])):
        seconds = bench.seconds(partial(output_of, *SCRIBAL, *arguments), 3)
        yield times_row(f"scribal {name}, with Python's start and the imports", seconds, {})


def reading(bench: Bench) -> Iterator[str]:
    source = bench.data.get("pen")
    manifest = find_manifest(source, "pen") if source else None
    if not (source and manifest and manifest.samples[0].path.endswith(".xml")):
        manifest = find_manifest(source := _like_iam_ondb(bench.scratch / "iam", round(4000 * bench.effort) + 8), "pen")
    paths = [manifest.root / sample.path for sample in manifest.samples]
    peer = bench.seconds(lambda: [_with_element_tree(path) for path in paths])
    with patch.dict(os.environ, SCRIBAL_CACHE=str(bench.scratch / "empty cache")):
        first, second = (float(output_of("-c", _LOAD, source)) for _ in range(2))
    name = (
        f"{len(paths):,} IAM-OnDB files{'' if source == bench.data.get('pen') else ' (synthetic)'}, after the imports"
    )
    yield times_row(f"first read of {name}", first, {"ElementTree loop": peer})
    yield times_row("second read", second, {})


def _listed(manifest: Manifest, path: Path) -> Path:
    """Without val, which the peer would score too."""
    rows = [(manifest.root.resolve() / s.path, s.writer, s.document, s.split) for s in manifest.split("train", "test")]
    write_csv(path, ("path", "writer", "document", "split"), rows)
    return path


def _like_iam_ondb(folder: Path, files: int) -> Path:
    rng = np.random.default_rng(0)
    lines = [as_iam_xml(Hand.invent(rng, left_handed=False).write_line(rng, 6)) for _ in range(8)]
    for number in range(files):  # no two may be the same
        text = lines[number % 8].replace('<Point x="', f'<Point x="{number}', 1)
        write_text(folder / f"a{number // 8000:02}-{number // 8 % 1000:03}u-{number % 8:02}.xml", text)
    return folder


def _with_element_tree(path: Path) -> list[np.ndarray]:
    strokes = ElementTree.parse(path).iter("Stroke")
    return [np.array([[float(point.attrib[name]) for name in ("x", "y", "time")] for point in s]) for s in strokes]
