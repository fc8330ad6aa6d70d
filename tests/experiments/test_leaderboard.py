import csv
import json
from pathlib import Path

import pytest
from samples import metrics, writer_folders

from experiments import leaderboard
from experiments.leaderboard import main, suitable_methods
from scribal.errors import ScribalError


def table():
    with max(Path("runs").glob("leaderboard-*.csv"), key=lambda path: path.stat().st_mtime_ns).open() as file:
        return list(csv.DictReader(line.removeprefix("\ufeff") for line in file))


def test_it_ranks_the_runs_that_it_makes_or_finds(capsys):
    keys = [f"data.path={writer_folders('pages', 'page')}", "evaluation.stress_documents=1"]
    main(["--methods=cc_pairs,hinge", "model.leg=4", *keys])
    (hinge,) = Path("runs").glob("hinge-*")
    row = next(row for row in table() if row["method"] == "hinge")
    assert float(row["documents"]) == pytest.approx(100 * metrics(hinge)["test/document/top1"])
    assert float(row["training, s"]) == 0 and float(row["files a s"]) > 0 and 0 <= float(row["under stress"]) <= 100
    assert next(Path("runs").glob("leaderboard-*.png")).read_bytes().startswith(b"\x89PNG")

    (hinge / "metrics.json").write_text(json.dumps(metrics(hinge) | {"test/document/top1": -1}))
    capsys.readouterr()
    main(["--methods=hinge,cc_pairs", "model.leg=4", *keys])
    assert capsys.readouterr().out.count("already finished") == 2
    assert [row["method"] for row in table()] == ["cc_pairs", "hinge"]
    main(["--finished", keys[0]])
    assert [row["method"] for row in table()] == ["cc_pairs", "hinge"]
    with pytest.raises(ScribalError, match="no scored run on this data"):
        main(["--finished", f"data.path={writer_folders('others', 'page', sheets=1)}"])


def test_every_method_of_the_kind_that_learns_writers_takes_part():
    names = suitable_methods("pen")
    assert {"pen_direction", "posm_writer", "pen_embedding"} <= set(names)
    assert not {"posm_pretrain", "posm_gender", "hinge"} & set(names)


def test_the_budget_shortens_pretraining_too_and_a_failure_is_named(monkeypatch):
    steps = {}

    def refuse_fine_tuning(config):
        steps[config.experiment] = config.trainer["max_steps"]
        if config.pretrained:
            raise ScribalError("Too few labels.")
        return Path("pretrained")

    monkeypatch.setattr(leaderboard, "execute_among_others", refuse_fine_tuning)
    with pytest.raises(ScribalError, match=r"Not run: posm_writer\. Too few labels"):
        main(["--methods=posm_writer", "--budget=0.1", "trainer.max_steps=50"])
    assert steps == {"posm_pretrain": 5, "posm_writer": 5}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--methods=hinge,pen_direction"], "not a page method"),
        (["--methods=posm_gender"], "does not learn writers"),
        (["--methods=hinge", "model.lag=3"], "has no key"),
        (["--budget=0"], "share of the steps"),
        (["run.dir=x"], "run.root"),
    ],
)
def test_mistakes_are_refused_before_any_work(arguments, message):
    with pytest.raises(ScribalError, match=message):
        main(arguments)
    assert not Path("runs").exists()
