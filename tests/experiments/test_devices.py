"""Whole runs on a GPU, and on a stand-in device that is as strict as one."""

import re
from pathlib import Path

import pytest
import torch
from processes import python
from samples import line, metrics, page, quick_keys, run, writer_folders

from scribal.encoding.vectors import unit
from scribal.methods.registry import entries
from scribal.recognition.bundle import load_bundle

TESTS = Path(__file__).parents[1]
TRAINED = [entry for entry in entries().values() if entry.trains and entry.name != "posm_handedness"]
AT_ONCE = 6  # in one process, which takes seconds to start


def keys_for(entry):
    keys = [f"data.path={entry.kind}", f"run.dir={entry.name}", "trainer.max_steps=2"]
    return keys + (["task=writer", "model.window=4"] if entry.name == "posm_gender" else [])


@pytest.mark.slow
@pytest.mark.parametrize("start", range(0, len(TRAINED), AT_ONCE))
def test_every_recipe_trains_exports_and_evaluates_on_a_stand_in_device(start):
    chosen = TRAINED[start : start + AT_ONCE]
    for kind in ("pen", "page"):
        writer_folders(kind, kind, writers="ab")
    commands = [" ".join([entry.name, *quick_keys(entry.name), *keys_for(entry)]) for entry in chosen]
    output = python(TESTS / "standin.py", *commands, PYTHONPATH=str(TESTS.parent))
    assert "Traceback" not in output, output
    operations = dict(re.findall(r"(\w+): (\d+) operations on the stand-in", output))
    for entry in chosen:
        assert int(operations[entry.name]) > 100 and "test/document/top1" in metrics(entry.name)


@pytest.mark.slow
@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("entry", TRAINED, ids=lambda entry: entry.name)
def test_a_model_trained_on_a_gpu_describes_alike_on_a_cpu(entry):
    writer_folders(entry.kind, entry.kind, writers="abc")
    folder = run(entry.name, *keys_for(entry), "trainer.accelerator=cuda")
    assert "cuda" in (folder / "run.json").read_text() and "test/document/top1" in metrics(folder)
    model = load_bundle(folder / "model").model
    document = [page(7) if entry.kind == "page" else line(7)]
    on_cpu = unit(model.embed([document]))[0]
    assert on_cpu @ unit(model.to("cuda").embed([document]))[0] > 0.98
