import errno
import json
import shutil
from importlib import metadata
from pathlib import Path

import pytest
import torch
from samples import metrics, predictions, run, write, writer_folders

from callbacks.history import History
from lightning_modules.base import Objective
from scribal.errors import ScribalError
from scribal.recognition.bundle import load_bundle

QUICK = ("posm_pretrain", "posm_writer", "posm_handedness")
SLOW = ("posm_gender", "sherlock_pretrain", "sherlock_finetune", "pen_embedding", "page_embedding")


@pytest.mark.parametrize("name", [*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW)])
def test_the_papers_and_our_experiments_run_to_a_report(name):
    folder = run(name)
    left = {path.name for path in folder.rglob("*")}
    assert {"config.yaml", "last.ckpt", "tsne.png", "spec.json", "weights.safetensors"} <= left
    assert {"predictions.csv", "scores.npz"} <= left
    assert metrics(folder)["resumed_from_step"] == 0 and metrics(folder)["train/steps"] == 3
    report = (folder / "report.html").read_text()
    assert "synthetic" in report and "data:image/png" in report and "http" not in report.replace("http-equiv", "")
    if name not in ("posm_gender", "posm_handedness"):
        assert {f"test/file/{key}" for key in ("top1", "top5", "map", "eer", "eer_high")} <= metrics(folder).keys()
    else:
        assert {f"test/document/{key}" for key in ("balanced_accuracy", "f1", "majority_baseline")} <= metrics(
            folder
        ).keys()


@pytest.mark.slow
def test_posm_learns_to_redraw_and_then_to_name_writers():
    pretrained = run(
        "posm_pretrain", "trainer.max_steps=250", "data.batch_size=64", "data.shift=8", "evaluation.splits=[val]"
    )
    assert metrics(pretrained)["val/masked_mse"] < 0.05  # a constant guess has 0.09
    folder = run(
        "posm_writer",
        "model.pretrained=auto",
        "trainer.max_steps=200",
        "data.batch_size=64",
        "data.s_test=16",
        "model.head_width=64",
        "model.trainable=second",
    )
    assert metrics(folder)["test/document/top1"] > 0.8
    before, after = (load_bundle(path).model.encoder for path in (pretrained, folder))
    assert torch.equal(before[0].bias, after[0].bias) and not torch.equal(before[1].bias, after[1].bias)
    for level, count in (("document", 18), ("file", 72), ("snippet", 72)):
        rows = [row for row in predictions(folder) if row["level"] == level]
        assert len({row["id"] for row in rows}) == len(rows) == count
        assert sum(row["writer"] == row["predicted"] for row in rows) / count == metrics(folder)[f"test/{level}/top1"]


@pytest.mark.slow
def test_auto_pretrains_once_for_each_corpus():
    writer_folders("w")
    for keys in (["data.path=w"], ["data.path=w", "model.head_width=5"], ["data.path=w", "data.split_seed=3"]):
        run("posm_writer", "model.pretrained=auto", *keys)
    assert len(list(Path("runs").glob("posm_pretrain-*"))) == 2


def test_a_finished_run_is_reported_and_never_overwritten(capsys):
    writer_folders("w")
    folder = run("posm_writer", "data.path=w", "run.dir=out")
    stamp = (folder / "metrics.json").stat().st_mtime_ns
    shutil.move("w", "moved")
    run("posm_writer", "data.path=moved", "run.dir=out")
    assert "already finished" in capsys.readouterr().out
    with pytest.raises(ScribalError, match="other seed"):
        run("posm_writer", "data.path=moved", "run.dir=out", "seed=1")
    assert (folder / "metrics.json").stat().st_mtime_ns == stamp
    write("mine/config.yaml", "precious")
    with pytest.raises(ScribalError, match="not this run's"):
        run("posm_writer", "data.path=moved", "run.dir=mine")


@pytest.mark.parametrize(("name", "suffix"), [("posm_writer", "inkml"), ("sherlock_finetune", "png")])
def test_enrolled_writers_replace_the_training_ones(name, suffix):
    writer_folders("w", "pen" if suffix == "inkml" else "page", writers="abcd", sheets=2)
    splits = {"a": ("train", "val"), "b": ("train", "val"), "c": ("enroll", "test"), "d": ("enroll", "test")}
    rows = [f"w/{w}/{n}.{suffix},{w},{split}\n" for w, own in splits.items() for n, split in enumerate(own)]
    folder = run(name, f"data.path={write('m.csv', 'path,writer,split' + chr(10) + ''.join(rows))}")
    rows = [row for row in predictions(folder) if row["level"] == "document"]
    assert [row["writer"] for row in rows] == ["c", "d"] and {row["predicted"] for row in rows} <= {"c", "d"}
    assert "val/document/top1" in metrics(folder)


def test_the_report_names_skipped_files_and_keeps_names_as_text():
    writer_folders("w", writers=("<b>x", "=y"))
    write("w/<b>x/0.inkml", "")
    folder = run("posm_writer", "data.path=w")
    report = (folder / "report.html").read_text()
    assert "Unreadable files: 1" in report and "&lt;b&gt;x/0.inkml" in report and "<b>x" not in report
    assert {row["writer"] for row in predictions(folder)} == {"<b>x", "'=y"}


def test_unusable_data_says_what_was_expected():
    write("w/a/1.inkml", ""), write("w/b/1.inkml", "")
    with pytest.raises(ScribalError, match=r"(?s)a/1\.inkml.*Expected"):
        run("posm_pretrain", "data.path=w")
    with pytest.raises(ScribalError, match="'gender' column"):
        run("posm_gender", f"data.path={writer_folders('v')}")


def test_a_diverging_run_stops_and_saves_nothing_broken():
    keys = ["optimizer.learning_rate=1e30", "trainer.max_steps=20", "run.checkpoint_every=1", "run.dir=out"]
    with pytest.raises(ScribalError, match="no longer finite"):
        run("posm_pretrain", *keys)
    assert all(tensor.isfinite().all() for tensor in torch.load("out/last.ckpt")["state_dict"].values())
    assert not Path("out/metrics.json").exists()


@pytest.mark.parametrize("shared", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_wandb_gets_pages_and_names_only_on_request(shared):
    writer_folders("w", "page", writers=("Zebedee", "Quirinus"))
    folder = run("sherlock_finetune", "data.path=w", "wandb.mode=offline", f"wandb.share_private={shared}")
    files = [path for path in folder.glob("wandb/offline-run-*/**/*") if path.is_file()]
    content, names = b"".join(path.read_bytes() for path in files), " ".join(path.name for path in files)
    assert all(word in content for word in (b"train/loss", b"test/document/top1", b"learning_rate")) and "tsne" in names
    assert ("energy" in names) == (b"Zebedee" in content) == shared


@pytest.mark.parametrize("name", ["posm_pretrain", "posm_writer", "sherlock_pretrain", "pen_embedding"])
def test_a_collapsed_encoder_stops_the_run_and_the_good_checkpoint_stays(name, monkeypatch):
    def collapse_after_step_2(self, trainer, module, *_):
        for weight in module.encoder().parameters() if trainer.global_step == 2 else ():
            weight.data.zero_()

    monkeypatch.setattr(History, "on_train_batch_start", collapse_after_step_2)
    path = writer_folders("w", "page" if name == "sherlock_pretrain" else "pen")
    with pytest.raises(ScribalError, match="collapsed"):
        run(name, f"data.path={path}", "run.checkpoint_every=1", "run.dir=out")
    assert torch.load("out/last.ckpt")["global_step"] == 2


def test_a_run_records_its_software_and_data():
    writer_folders("w")
    first, second = (
        json.loads((run("posm_pretrain", "data.path=w", *keys) / "run.json").read_text())
        for keys in ([], ["data.split_seed=2"])
    )
    assert first["versions"]["torch"] == metadata.version("torch") and "commit" in first
    assert first["identity"]["data"] != second["identity"]["data"]


def test_read_only_folders(monkeypatch):
    """Permissions do not bind root, so this checks that the corpus is untouched and refuses the other writes itself."""
    before = {path: path.stat().st_mtime_ns for path in [writer_folders("w"), *Path("w").rglob("*")]}
    run("pen_embedding", "data.path=w")
    assert before == {path: path.stat().st_mtime_ns for path in [Path("w"), *Path("w").rglob("*")]}

    def refuse(path, *arguments, mkdir=Path.mkdir, **options):
        if "locked" in path.parts:
            raise OSError(errno.EROFS, "Read-only file system")
        mkdir(path, *arguments, **options)

    monkeypatch.setattr(Path, "mkdir", refuse)
    with pytest.raises(ScribalError, match=r"locked/out: Read-only.*run\.dir"):
        run("pen_embedding", "data.path=w", "run.dir=locked/out")
    monkeypatch.setenv("SCRIBAL_CACHE", "locked")
    with pytest.raises(ScribalError, match=r"Read-only.*SCRIBAL_CACHE"):
        run("pen_embedding", "data.path=w")


@pytest.mark.slow
def test_gradients_are_clipped_as_lightning_would_clip_them(monkeypatch):
    keys = ["trainer.gradient_clip_val=1e-9", "evaluation.splits=[]"]  # so small that Adam's epsilon shows it
    keys += ["trainer.precision=32-true"]
    ours = load_bundle(run("posm_pretrain", *keys, "run.dir=ours")).model
    monkeypatch.delattr(Objective, "configure_gradient_clipping")
    theirs = load_bundle(run("posm_pretrain", *keys, "run.dir=theirs")).model
    torch.testing.assert_close(list(ours.parameters()), list(theirs.parameters()), atol=1e-4, rtol=0)
