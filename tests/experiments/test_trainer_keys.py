"""What `trainer.*` and the `run.*` keys of training do to an experiment."""

import json
import os
import signal
from pathlib import Path

import pytest
import torch
from samples import metrics, run, write, writer_folders

from callbacks.history import History
from experiments.config import load_config
from experiments.launch import execute
from lightning_modules import PenCosFace, POSMReconstruction
from lightning_modules.optimization import build_optimizer
from scribal import hardware
from scribal.errors import ScribalError
from scribal.recognition.bundle import load_bundle

STOCK = """
experiment: posm_pretrain
data: {path: w, shift: 64}
evaluation: {splits: []}
trainer:
  max_epochs: 30
  callbacks:
    - class_path: lightning.pytorch.callbacks.EarlyStopping
      init_args: {monitor: val/loss, patience: 2, min_delta: 100}
    - class_path: ModelCheckpoint
      init_args: {monitor: val/loss, filename: chosen}
  logger:
    class_path: lightning.pytorch.loggers.CSVLogger
"""


@pytest.fixture(autouse=True)
def _corpus(_own_folder):
    writer_folders("w", writers="ab")


def pretrain(*keys):
    return run("posm_pretrain", "data.path=w", "evaluation.splits=[]", *keys)


def script_validation(monkeypatch, losses):
    """Validation at step n gives the nth of these losses, and nothing else."""
    monkeypatch.setattr(POSMReconstruction, "on_validation_epoch_end", lambda _: None)
    monkeypatch.setattr(
        POSMReconstruction, "validation_step", lambda self, _: self.log("val/loss", losses[self.global_step - 1])
    )


def test_stock_callbacks_loggers_and_epochs_come_from_yaml():
    folder = execute(load_config(str(write("own.yaml", STOCK))))
    assert metrics(folder)["train/steps"] == 3  # an epoch is one step here
    assert (folder / "checkpoints/chosen.ckpt").exists()
    assert "val/top1" in next(folder.glob("lightning_logs/*/metrics.csv")).read_text()
    assert json.loads((folder / "run.json").read_text())["device"].startswith(("cpu", "cuda"))
    (folder / "metrics.json").unlink()  # as if killed while evaluating: it must not train on
    assert metrics(execute(load_config("own.yaml")))["train/steps"] == 3


@pytest.mark.parametrize(
    ("key", "complaint"),
    [
        ("trainer.callbacks=[EarlyStoping]", "Did you mean 'EarlyStopping'"),
        ("trainer.callbacks=[EarlyStopping]", "refuses its init_args.*monitor"),
        ("trainer.callbacks=[pathlib.Path]", "not a subclass"),
        ("trainer.callbacks=[{class: Timer}]", "needs a class_path"),
        ("trainer.precision=bf16-true", "one of 32-true"),
        ("trainer.max_steps=null", "no end"),
        ("run.extend_to=2", "total number of steps"),
    ],
)
def test_a_mistake_is_refused_before_any_work(key, complaint):
    with pytest.raises(ScribalError, match=complaint):
        pretrain(key)
    assert not Path("runs").exists()


def test_the_best_model_is_kept_and_patience_ends_the_run_even_across_a_stop(monkeypatch):
    script_validation(monkeypatch, [5.0, 3.0, 4.0, 3.5, 1.0, 1.0])
    keys = [
        "trainer.max_steps=6",
        "trainer.val_check_interval=1",
        "run.keep_best=true",
        "run.patience=2",
        "run.dir=out",
    ]

    def terminate_at_step_2(self, trainer, *_):
        if trainer.global_step == 1:
            os.kill(os.getpid(), signal.SIGTERM)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(History, "on_train_batch_start", terminate_at_step_2)
        pretrain(*keys)
    at_step_2 = torch.load("out/last.ckpt")["state_dict"]["model.encoder.0.bias"]
    figures = metrics(pretrain(*keys))
    assert (figures["resumed_from_step"], figures["train/best_step"], figures["train/steps"]) == (2, 2, 4)
    assert torch.equal(load_bundle("out").model.encoder[0].bias, at_step_2)
    assert metrics(pretrain(*keys, "run.extend_to=6"))["train/steps"] == 4  # that was its limit already


def test_a_finished_run_trains_on_in_its_own_folder():
    folder = pretrain()
    before = load_bundle(folder).digest
    assert pretrain("run.extend_to=7") == folder and load_bundle(folder).digest != before
    assert (metrics(folder)["resumed_from_step"], metrics(folder)["train/steps"]) == (3, 7)


@pytest.mark.parametrize(("precision", "dtype"), [("32-true", torch.float32), ("bf16-mixed", torch.bfloat16)])
def test_the_precision_is_the_one_asked_for(precision, dtype, monkeypatch):
    seen = []

    def watch(self, trainer, module, *_):
        module.model.head[1].register_forward_hook(lambda _, __, output: seen.append(output.dtype))

    monkeypatch.setattr(History, "on_train_epoch_start", watch)
    pretrain(f"trainer.precision={precision}", "trainer.limit_val_batches=0")
    assert set(seen) == {dtype}


def test_muon_skips_a_step_that_overflows_under_loss_scaling():
    module = PenCosFace(width=0.25)
    module.use_settings({"classes": 2})
    optimizer, scaler = build_optimizer(module, 0.1, 0.1, module.uses_muon, "16-mixed"), torch.amp.GradScaler("cpu")
    weight = module.model.network.widening[0].weight
    before = weight.detach().clone()
    scaler.scale(1e35 * weight.sum()).backward()
    scaler.step(optimizer)
    assert torch.equal(weight, before)


@pytest.mark.parametrize("has_header", [True, False])
def test_triton_is_avoided_without_pythons_header(has_header, monkeypatch):
    if has_header:
        write("include/Python.h", "")
    disabled, overrides = [], type("Overrides", (), {})()
    overrides.disable_operations = disabled.append
    monkeypatch.setattr(hardware, "runs_triton", hardware.runs_triton.__wrapped__)
    monkeypatch.setattr(hardware, "find_spec", lambda _: True)
    monkeypatch.setattr(hardware.shutil, "which", lambda _: "cc")
    monkeypatch.setattr(hardware.sysconfig, "get_path", lambda _: "include")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (9, 0))
    monkeypatch.setattr(torch.backends, "python_native", overrides, raising=False)
    hardware.avoid_unusable_triton(torch.device("cuda"))
    assert disabled == ([] if has_header else ["bmm"])
