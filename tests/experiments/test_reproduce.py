import json
from pathlib import Path

import pytest
from samples import casia_dta, line, write, writer_folders

from experiments import reproduce
from experiments.config import read_yaml
from scribal.errors import ScribalError
from scribal.recognition.bundle import load_bundle

TABLES = read_yaml(reproduce.PLAN)["tables"]
QUICK = [
    "--budget=1e-9",
    "--seeds=1",
    "data.batch_size=4",
    "data.patches=2",
    "model.patches=32",
    "data.shift=64",
    "data.s_test=300",
    "model.most_crops=2",
    "model.width=0.25",
]


@pytest.fixture
def few_rows(monkeypatch):
    """Each table keeps only these of its baselines, and its last two other rows."""
    plan, kept = read_yaml(reproduce.PLAN), ("cc_pairs", "gr_rnn", "pen_hinge")
    for table in plan["tables"].values():
        baselines = [row for row in table["rows"] if row.get("baseline") in kept]
        table["rows"] = baselines + [row for row in table["rows"] if "baseline" not in row][-2:]
    monkeypatch.setattr(reproduce, "read_yaml", lambda _: plan)


def written():
    (path,) = Path("runs").glob("tables-*.md")
    return path.read_text()


@pytest.mark.parametrize("name", TABLES)
def test_every_cell_is_a_valid_config_with_all_its_keys(name, monkeypatch):
    configs, table = [], TABLES[name]
    monkeypatch.setattr(reproduce, "execute_among_others", lambda config: configs.append(config) or Path("done"))
    runner = reproduce.Runner([], 0.5, None)
    for row in table["rows"]:
        for column in table["columns"].values():
            if not ("baseline" in row and column.get("ours")):
                runner.folder(table, row, column, "iam", seed=2)
    assert {config.seed for config in configs} == {2} and len(configs) > len(table["rows"])


def test_a_baseline_is_scored_by_its_one_head_and_has_none_of_our_columns(monkeypatch):
    def execute(config):
        scores = {"test/document/top1": 0.5, "test/document/top5": 0.75}
        return write(f"{config.experiment}/metrics.json", json.dumps(scores)).parent

    monkeypatch.setattr(reproduce, "execute_among_others", execute)
    table = TABLES["sherlock-1"]
    rows = [row for row in table["rows"] if row.get("baseline") == "fragnet"]
    (cells,) = reproduce._filled(table | {"rows": rows}, reproduce.Runner([], 1, None), "iam", 1, Path()).rows
    assert list(map(str, cells)) == ["FragNet", "50.00 (paper: 69.89)", "75.00 (paper: 85.06)", ""]


def test_a_misspelt_key_in_a_table_is_not_passed_over():
    table = {"experiment": "posm_writer", "keys": "model.votng=probability"}
    with pytest.raises(ScribalError, match=r"Did you mean 'model\.voting'"):
        reproduce.Runner([], 0.5, None).folder(table, {"scratch": True}, {}, "iam", seed=0)


@pytest.mark.parametrize(("language", "title"), [("english", "Table 8"), ("chinese", "Table 9")])
def test_casia_tables_pretrain_elsewhere_and_skip_finished_runs(language, title, few_rows):
    for writer in range(2):
        for sheet, folder in enumerate(("1", "2", "_same")):
            write(f"casia/{language}{folder}/w{writer}.dta", casia_dta(line(writer + 5, sheet)))
    arguments = ["data.path=casia", f"--pretrain-data={writer_folders('other')}", *QUICK]
    reproduce.main(arguments)
    assert title in written() and written().count("## ") == 2 and written().count("(paper: ") == 4
    assert len(load_bundle(next(Path("runs").glob("posm_pretrain-*"))).trained_on) == 6
    stamps = {path: path.stat().st_mtime_ns for path in Path("runs").glob("*/metrics.json")}
    reproduce.main(arguments)
    assert len(stamps) == 4 and stamps == {
        path: path.stat().st_mtime_ns for path in Path("runs").glob("*/metrics.json")
    }


@pytest.mark.slow
def test_posm_tables_on_synthetic_writers():
    reproduce.main(["--tables=posm-3,posm-4,posm-5,posm-6", "data.synthetic_writers=6", *QUICK])
    assert "synthetic" in written() and "not " not in written() and written().count("(paper: ") == 34


@pytest.mark.slow
@pytest.mark.parametrize(("corpus", "figure"), [("quwi", "60.44"), ("icdar2013", "71.18"), ("en-ha", "82.78")])
def test_sherlock_tables_on_generated_corpora(corpus, figure, few_rows):
    for path in sorted(writer_folders(corpus, "page", writers="123", sheets=4).glob("*/*.png")):
        if corpus != "en-ha":
            path.rename(f"{corpus}/000{path.parent.name}_{int(path.stem) + 1}.png")
    tables = "sherlock-1,sherlock-2,sherlock-tsne,sherlock-weights" if corpus == "en-ha" else "sherlock-1"
    reproduce.main([f"data.path={corpus}", f"data.corpus={corpus}", f"--tables={tables}", *QUICK])
    assert f"(paper: {figure})" in written() and "not " not in written()
