from pathlib import Path

import pytest
from samples import metrics

from experiments.config import load_config
from experiments.launch import execute


@pytest.mark.parametrize("name", ["posm_writer", "pen_embedding"])
def test_the_command_that_was_stopped_goes_on_in_its_folder(name, released):
    before = set(Path("runs").iterdir())
    folder = execute(load_config(name, released.answers[f"stopped {name}"]))
    assert set(Path("runs").iterdir()) == before
    assert (metrics(folder)["resumed_from_step"], metrics(folder)["train/steps"]) == (3, 6)
    assert execute(load_config(str(folder / "config.yaml"))) == folder


def test_a_finished_run_says_that_it_is_from_other_code_and_can_be_evaluated_anew(released, capsys):
    keys = released.answers["finished posm_writer"]
    (stored,) = Path("runs").glob("*/metrics.json")
    before, weights = stored.read_bytes(), (stored.parent / "model/weights.safetensors").read_bytes()
    assert execute(load_config("posm_writer", keys)) == stored.parent
    assert "other code (addcc7c)" in capsys.readouterr().out and stored.read_bytes() == before

    folder = execute(load_config("posm_writer", [*keys, "evaluation.splits=[test]"]))
    assert folder == stored.parent and (folder / "model/weights.safetensors").read_bytes() == weights
    assert (folder / "earlier/1/metrics.json").read_bytes() == before
    assert metrics(folder)["test/document/top1"] == metrics(folder / "earlier/1")["test/document/top1"]
