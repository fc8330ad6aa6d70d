"""Whole runs on a device that is as strict as a GPU."""

import re
from pathlib import Path

import pytest
from processes import python
from samples import metrics, quick_keys, writer_folders

from scribal.methods.registry import entries

TESTS = Path(__file__).parents[1]
TRAINED = [entry for entry in entries().values() if entry.trains and entry.name != "posm_handedness"]
AT_ONCE = 6  # in one process, which takes seconds to start


@pytest.mark.slow
@pytest.mark.parametrize("start", range(0, len(TRAINED), AT_ONCE))
def test_every_recipe_trains_exports_and_evaluates_on_a_stand_in_device(start):
    commands, chosen = [], TRAINED[start : start + AT_ONCE]
    for kind in ("pen", "page"):
        writer_folders(kind, kind, writers="ab")
    for entry in chosen:
        keys = [*quick_keys(entry.name), f"data.path={entry.kind}", f"run.dir={entry.name}", "trainer.max_steps=2"]
        keys += ["task=writer", "model.window=4"] if entry.name == "posm_gender" else []
        commands.append(" ".join([entry.name, *keys]))
    output = python(TESTS / "standin.py", *commands, PYTHONPATH=str(TESTS.parent))
    assert "Traceback" not in output, output
    operations = dict(re.findall(r"(\w+): (\d+) operations on the stand-in", output))
    for entry in chosen:
        assert int(operations[entry.name]) > 100 and "test/document/top1" in metrics(entry.name)
