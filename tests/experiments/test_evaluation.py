"""Experiments with no training, stored models, and the one path that they share with the `scribal` command."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from samples import metrics, run, write, writer_folders

from experiments import compare, evaluate
from experiments import run as command
from experiments.config import load_config
from scribal.errors import ScribalError
from scribal.methods.hinge import Hinge
from scribal.recognition.examiner import Examiner

SUFFIXES = {"pen": "inkml", "page": "png"}


def manifest(kind, splits):
    """`splits` gives each writer's, sheet by sheet."""
    writer_folders("w", kind, writers=list(splits), sheets=max(len(own.split()) for own in splits.values()))
    rows = [
        f"w/{writer}/{sheet}.{SUFFIXES[kind]},{writer},{split}"
        for writer, own in splits.items()
        for sheet, split in enumerate(own.split())
    ]
    return write("m.csv", "\n".join(["path,writer,split", *rows]))


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "kind", "known"),
    [
        ("default_page", "page", "train"),
        ("hinge", "page", "train"),
        ("default_pen", "pen", "train"),
        ("pen_embedding", "pen", "train"),
        ("posm_writer", "pen", "enroll"),
    ],
)
def test_the_command_and_the_evaluation_give_the_same_scores(name, kind, known):
    splits = dict.fromkeys("abc", f"{known} {known} test") | {"d": "train", "e": "train"}
    source = manifest(kind, splits)
    as_the_command_does = ["model.find_handwriting=true"] if name == "hinge" else []
    folder = run(name, f"data.path={source}", *as_the_command_does)
    model = None if name.startswith("default") else name if name == "hinge" else folder
    examiner = Examiner("g", model)
    examiner.enroll(source, split=known)
    answers = examiner.identify(source, split="test", top=9)
    with np.load(folder / "scores.npz") as stored:
        assert stored["rows"].tolist() == [answer["path"] for answer in answers]
        for answer, expected in zip(answers, stored["scores"], strict=True):
            scores = {candidate["writer"]: candidate["score"] for candidate in answer["candidates"]}
            assert scores == pytest.approx(dict(zip(stored["columns"], expected, strict=True)), abs=2e-3)


def test_unseen_test_writers_are_scored_by_retrieval():
    source = manifest("pen", {"a": "train train", "b": "train train"} | dict.fromkeys("cde", "test test test test"))
    folder = run("pen_direction", f"data.path={source}", "evaluation.stress_documents=2")
    for scope in ("retrieval", "reranked"):
        assert {f"test/{scope}/{key}" for key in ("top1", "map", "hard2", "hard3", "soft5", "soft10")} <= set(
            metrics(folder)
        )
    assert metrics(folder)["test/retrieval/map"] > 0.9 and metrics(folder)["test/stress/other_units/top1"] == 1
    with np.load(folder / "scores.npz") as stored:
        assert stored["scores"].shape == stored["reranked"].shape == (12, 12)
        assert stored["rows"].tolist() == stored["columns"].tolist()


def test_a_manifest_that_can_score_nothing_is_refused_before_training():
    source = manifest("pen", {"a": "train train", "b": "train train", "c": "test", "d": "test"})
    for name in ("pen_embedding", "posm_writer", "posm_pretrain", "pen_direction"):
        with pytest.raises(ScribalError, match="nothing that can be scored"):
            run(name, f"data.path={source}")
    assert not Path("runs").exists()


@pytest.mark.slow
def test_strangers_piles_and_folds():
    keys = ["evaluation.open_set=true", "evaluation.clustering=true", "evaluation.folds=4"]
    figures = metrics(run("default_pen", *keys, "data.synthetic_writers=12"))
    assert figures["test/folds/top1"] > 0.9 and figures["test/clustering/adjusted_rand_index"] > 0.5
    assert figures["test/open_set/named"] > 0.5 and 0 <= figures["test/open_set/unknown"] <= 1
    assert figures["test/open_set/cllr"] <= 1


def test_damage_and_forgery_serve_any_page_method():
    writer_folders("w", "page")
    folder = run("hinge", "data.path=w", "data.forgery=0.3", "evaluation.damage=[0.5]", "model.leg=4")
    assert "test_damage50/document/top1" in metrics(folder) and "similar hand" in (folder / "report.html").read_text()
    assert json.loads((folder / "model/spec.json").read_text())["settings"]["leg"] == 4


def test_several_corpora_keep_their_writers_apart():
    writer_folders("one", writers=["1", "2"])
    writer_folders("two", writers=["x", "y", "1", "2"])
    for name in "xy":
        for path in Path("two", name).iterdir():
            path.unlink()
    with np.load(run("default_pen", "data.path=[one,two]") / "scores.npz") as stored:
        assert stored["columns"].tolist() == ["one/1", "one/2", "two/1", "two/2"] and len(stored["rows"]) == 4


def test_another_evaluation_never_trains_again(monkeypatch):
    writer_folders("w")
    folder = run("pen_embedding", "data.path=w", "evaluation.splits=[val]", "model.streams.local=0")
    first, model = metrics(folder), contents(folder / "model")
    assert {key.split("/")[0] for key in first if "stream" in key} == {"val_stream_crops", "val_stream_direction"}
    monkeypatch.setattr("experiments.training.train", None)
    assert run("pen_embedding", "data.path=w", "model.streams.local=0") == folder
    assert contents(folder / "model") == model and metrics(folder / "earlier/1") == first
    assert "test/document/top1" in metrics(folder) and metrics(folder)["train/seconds"] == first["train/seconds"]


def test_a_stored_model_is_scored_on_any_corpus_and_stays_as_it_is():
    writer_folders("w")
    folder = run("posm_writer", "data.path=w")
    before = contents(folder)
    evaluate.main([str(folder), "run.dir=again"])
    assert metrics("again")["test/file/top1"] == metrics(folder)["test/file/top1"]

    writer_folders("other", writers=["x", "y", "z", "anna", "ben", "cleo"])  # other people under the same names
    evaluate.main([str(folder / "model"), "data.path=other", "run.dir=elsewhere", "evaluation.stress_documents=0"])
    with np.load("elsewhere/scores.npz") as stored:
        assert len(stored["columns"]) == 6
    assert contents(folder) == before
    for keys, cause in (([f"run.dir={folder}/x"], "stays as it is"), (["model.voting=probability"], "cannot be set")):
        with pytest.raises(ScribalError, match=cause):
            evaluate.main([str(folder), *keys])


def test_a_finished_run_from_other_code_says_so(monkeypatch, capsys):
    writer_folders("w")
    run("default_pen", "data.path=w"), run("default_pen", "data.path=w")
    assert "other code" not in capsys.readouterr().out
    monkeypatch.setattr("experiments.launch.code_digest", lambda: "edited")
    run("default_pen", "data.path=w")
    assert "other code" in capsys.readouterr().out


def test_multirun_and_compare(capsys):
    writer_folders("w_%", "page", sheets=2)
    keys = ["--seed=0,1", "model.leg=2,5", "data.path=w_%", "evaluation.splits=[val,test]"]
    command.main(["hinge", "--multirun", *keys, "evaluation.stress_documents=0", "run.dir=many"])
    folders = sorted(map(str, Path("many").iterdir()))
    assert len(folders) == 4
    capsys.readouterr()
    compare.main([*folders, "--format=csv"])
    first, second = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert (first["run"], first["seeds"], second["run"]) == ("hinge model.leg=2", "2", "hinge model.leg=5")
    means = [float(row["test/document/top1"]) for row in (first, second)]
    assert means[0] == pytest.approx(100 * metrics(folders[0])["test/document/top1"])
    assert float(second["difference"]) == pytest.approx(means[1] - means[0], abs=0.01) and 0 < float(second["p"]) <= 1
    compare.main([*folders, "--metrics=files_per_second", "--output=t.tex"])
    assert r"files\_per\_second" in Path("t.tex").read_text() and r"$\pm$" in Path("t.tex").read_text()
    with pytest.raises(ScribalError, match="exists already"):
        compare.main([*folders, "--output=t.tex"])


def test_the_shipped_sweep_gives_a_valid_command():
    sweep = yaml.safe_load(Path(command.__file__).with_name("sweep.yaml").read_text())
    values = {key: own.get("values", [own.get("min", own.get("value"))])[0] for key, own in sweep["parameters"].items()}
    name, *keys = sweep["command"][4:-1]
    config = load_config(name, [*keys, *(f"--{key}={value}" for key, value in values.items())])
    assert (config.data.path, config.optimizer.learning_rate, config.evaluation.splits) == (None, 0.001, ["val"])


def test_wandb_gets_a_summary_and_one_table_but_no_paths(monkeypatch):
    monkeypatch.setenv("WANDB_SWEEP_ID", "sweep")
    monkeypatch.setenv("WANDB_RUN_ID", "chosen-by-the-agent")
    source = writer_folders("secret-folder/w").resolve()
    folder = run("default_pen", f"data.path={source}", "wandb.mode=offline", "wandb.group=mine", "wandb.tags=[first]")
    (record,) = folder.glob("wandb/offline-run-*chosen-by-the-agent/*.wandb")
    content = record.read_bytes()
    assert all(word in content for word in (b"mine", b"first", b"test/document/top1"))
    assert b"secret-folder" not in content and "secret-folder" not in (folder / "report.html").read_text()
    assert len(list(record.parent.rglob("*.table.json"))) == 1


@pytest.mark.slow
def test_auto_takes_no_other_seed_or_objective():
    writer_folders("w", "page", sheets=2)
    keys = ["data.path=w", "evaluation.splits=[]"]
    others = {run("sherlock_pretrain", *keys, key) / "model" for key in ("seed=1", "model.objective=simclr")}
    folder = run("sherlock_finetune", *keys, "model.pretrained=auto")
    assert Path(load_config(str(folder / "config.yaml")).pretrained) not in others


def test_an_evaluation_describes_each_file_once(monkeypatch):
    described, extract = [], Hinge.extract
    monkeypatch.setattr(Hinge, "extract", lambda self, own: described.extend(own) or extract(self, own))
    run("hinge", f"data.path={writer_folders('w', 'page')}")
    assert len(described) == len({document.digest for document in described}) == 12
