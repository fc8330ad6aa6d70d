from importlib.util import find_spec
from pathlib import Path

import pytest
from processes import python


@pytest.mark.slow
def test_every_row_of_the_benchmark_runs_on_synthetic_data():
    output = python("-m", "benchmarks.speed", "--effort=0.001", PYTHONPATH=str(Path(__file__).parents[1]))
    assert output.count("x step loop") == 7 and output.count("x tanh LSTM") == 3
    assert all(name in output for name in ("x plain SIFT", "x ElementTree", "--help", "writers in the gallery"))
    assert ("x lightly" in output) == bool(find_spec("lightly"))
