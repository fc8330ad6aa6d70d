"""Tiny files in the real formats, and short runs on them."""

import csv
import json
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from scribal.corpora.synthetic.hand import Hand
from scribal.corpora.synthetic.rendering import as_iam_xml, as_inkml, as_page
from scribal.methods.registry import entry_for


@cache
def line(writer, sheet=0, number=0):
    hand = Hand.invent(np.random.default_rng(writer), left_handed=False)
    return hand.write_line(np.random.default_rng([writer, sheet, number]), 6 + 12 * number)


def page(writer, sheet=0, lines=2):
    return as_page([line(writer, sheet, n) for n in range(lines)], 0.4, np.random.default_rng([writer, sheet]))


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        Image.fromarray(content).save(path)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def _rows(ink):
    rows = np.column_stack([ink.xy * 100, ink.seconds * 1000]).round().astype(int)
    return np.split(rows, np.flatnonzero(ink.starts_stroke)[1:])


def iam_xml(ink, general="", clock=1.7e7):
    text = as_iam_xml(ink, f'{general}<!-- Zürich --><DiagonallyOppositeCoords x="1" y="2"/>', clock)
    return f'<?xml version="1.0" encoding="ISO-8859-1"?>\n{text}'.encode("latin-1")


def casia_dta(ink):
    rows = "".join(
        "0 1 0 900 5 5 0\n" + "".join(f"{ms} 1 0 900 {x} {9000 - y} 500\n" for x, y, ms in stroke)
        for stroke in _rows(ink)
    )
    return f"1.dta\nThis file includes 9 packets.\n\n TIME BUTTONS ORIENTATION X Y PRESSURE\n{rows}End of data\n"


def svc(ink, hovering=True):
    rows = []
    for stroke in _rows(ink):
        rows += [f"5 5 {stroke[0, 2]} 0 1 2 0"] * hovering
        rows += [f"{x} {9000 - y} {ms} {int(hovering or i > 0)} 1 2 300" for i, (x, y, ms) in enumerate(stroke)]
    return "\n".join([str(len(rows)), *rows]) + "\n"


def pen_csv(ink):
    rows = (f"{x},{y},{ms},{number}\n" for number, stroke in enumerate(_rows(ink)) for x, y, ms in stroke)
    return "x,y,time,stroke\n" + "".join(rows)


def writer_folders(root, kind="pen", writers=("anna", "ben", "cleo"), sheets=4):
    for number, writer in enumerate(writers):
        for sheet in range(sheets):
            if kind == "pen":
                write(Path(root, writer, f"{sheet}.inkml"), as_inkml(line(number, sheet)))
            else:
                write(Path(root, writer, f"{sheet}.png"), page(number, sheet))
    return Path(root)


def quick_keys(name):
    keys = ["trainer.max_steps=3", "trainer.accelerator=cpu", "data.batch_size=8", "data.synthetic_writers=6"]
    keys += ["evaluation.stress_documents=0"]
    keys += {"posm_pretrain": ["data.shift=64"], "sherlock_pretrain": ["data.patches=4"]}.get(name, [])
    keys += ["model.width=0.25"] if "embedding" in name else []
    keys += ["model.width=0.25", "model.most_crops=4"] if "crop_networks" in entry_for(name).implementation else []
    keys += ["model.backbones=[test_resnet]", "model.hub_weights=false"] if name == "writerinet" else []
    keys += ["model.patches=64"] if name == "sherlock_finetune" else []
    return keys + (["data.s_test=200"] if name in ("posm_writer", "posm_gender", "posm_handedness") else [])


def run(name, *keys):
    from experiments.config import load_config
    from experiments.launch import execute

    return execute(load_config(name, [*quick_keys(name), *keys]))


def metrics(folder):
    return json.loads(Path(folder, "metrics.json").read_text())


def predictions(folder):
    with Path(folder, "predictions.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def named_in(manifest, phrase):
    return [name for note in manifest.notes if phrase in note.text for name in note.names]
