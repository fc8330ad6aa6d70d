"""The `scribal` command and the first read of a corpus, as new processes, beside plain scripts."""

import json
import os
from collections.abc import Iterator
from contextlib import chdir
from itertools import product
from pathlib import Path
from unittest.mock import patch
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from benchmarks.processes import SCRIBAL, usage_of
from benchmarks.timing import Bench, output_of, times_row
from scribal.corpora.layouts import find_manifest
from scribal.corpora.manifest import Manifest
from scribal.corpora.splits import split_for
from scribal.corpora.synthetic import sheet_as_page, synthetic_corpus
from scribal.corpora.synthetic.hand import Hand
from scribal.corpora.synthetic.rendering import as_iam_xml
from scribal.files import write_csv, write_text

_COMMANDS = (  # {} is 0 in the cold run and 1 in the warm one
    "--help",
    "methods",
    "inspect g",
    "enroll a.png --writer=0 --gallery=new{}",
    "identify a.png --gallery=g",
    "identify a.png --gallery=g --report=r.html",
    "verify a.png known/0/0.png",
    "search a.png --gallery=g",
    "segment a.png",
    "cluster known/0 --report=r.html",
    "embed a.png a.npz",
    "clean a.png b.png",
    "rename {0} writer{0} --gallery=g",
    "remove writer{} --gallery=g",
    "reindex --gallery=g",
)
_LOAD = """
import gc, sys, time, torch
from experiments.config import load_config
from experiments.inputs import load_inputs
config = load_config("posm_pretrain", [f"data.path={sys.argv[1]}"])
gc.freeze()  # as experiments.run does
start = time.perf_counter()
load_inputs(config)
print(time.perf_counter() - start)
"""


def casework(bench: Bench) -> Iterator[str]:
    source = bench.data.get("page") or synthetic_corpus("page", max(2, round(24 * bench.effort)))
    manifest = split_for(find_manifest(source, "page"), "writer")
    listed, gallery = _listed(manifest, bench.scratch / "pages.csv"), bench.scratch / "gallery"
    script = bench.peers / "sift_vlad.py" if bench.peers else Path(__file__).with_name("plain_sift.py")
    peer = usage_of(script, listed)
    enrolling = usage_of(*SCRIBAL, "enroll", listed, "--split=train", "--gallery", gallery)
    identifying = usage_of(*SCRIBAL, "identify", listed, "--split=test", "--gallery", gallery, "--json")

    writer_of = {sample.document: sample.writer for sample in manifest.samples}
    right = [
        [best["writer"] for best in answer["candidates"][:1]] == [writer_of[answer.get("document", answer["path"])]]
        for answer in json.loads(identifying.output)
    ]
    work = f"enroll and identify{bench.label('page')}, top-1 {np.mean(right):.2%}"
    name = f"{script.name}, top-1 {json.loads(peer.output)['test/document/top1']:.2%}"
    yield times_row(work, enrolling.seconds + identifying.seconds, {name: peer.seconds})
    yield times_row("the same in CPU time", enrolling.cpu_seconds + identifying.cpu_seconds, {name: peer.cpu_seconds})


def startup(bench: Bench) -> Iterator[str]:
    """Each command on one or two small pages. Cold is with empty caches, both Scribal's and matplotlib's."""
    folder = bench.scratch / "startup"
    for writer, sheet in product(range(3), range(2)):
        (folder / "known" / str(writer)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(sheet_as_page(writer, sheet)).save(folder / "known" / str(writer) / f"{sheet}.png")
    Image.fromarray(sheet_as_page(0, 2)).save(folder / "a.png")
    with chdir(folder):
        usage_of(*SCRIBAL, "enroll", "known", "--gallery=g")
        for number, command in enumerate(_COMMANDS[: max(1, round(bench.effort * len(_COMMANDS)))]):
            caches = str(folder / f"caches {number}")
            with patch.dict(os.environ, SCRIBAL_CACHE=caches, MPLCONFIGDIR=caches):
                cold, warm = (usage_of(*SCRIBAL, *command.format(run).split()) for run in range(2))
            yield f"scribal {command.format(0)} (synthetic): cold {cold}; warm {warm}"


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
