from importlib.util import find_spec
from pathlib import Path

import pytest
from processes import python
from samples import write, writer_folders

from benchmarks import galleries


@pytest.mark.slow
def test_every_row_of_the_benchmark_runs_on_synthetic_data():
    output = python("-m", "benchmarks.speed", "--effort=0.001", PYTHONPATH=str(Path(__file__).parents[1]))
    assert output.count("x step loop") == 7 and output.count("x tanh LSTM") == 3
    assert all(
        name in output for name in ("x plain_sift", "x ElementTree", "--help", "writers in the gallery", "full pages")
    )
    assert ("x lightly" in output) == bool(find_spec("lightly"))


def test_the_measures_of_galleries_count_right_answers(capsys, monkeypatch):
    monkeypatch.setattr(galleries, "SMALL", 3)
    files = sorted(writer_folders("w", sheets=3).glob("*/*"))
    rows = [f"{file},{file.parent.name},{'test' if file.stem == '2' else 'train'}" for file in files]
    write("m.csv", "\n".join(["path,writer,split", *rows]))
    for measure in ("search", "growth"):
        galleries.main([measure, "m.csv"])
    output = capsys.readouterr().out
    assert "9 of 9 pages" in output and output.count("top-1 100.00% of 3 pages") == 2
