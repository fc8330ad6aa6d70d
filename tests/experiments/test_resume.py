import os
import signal
from pathlib import Path

import pytest
from samples import metrics, run, writer_folders

from callbacks.history import History
from scribal.recognition.bundle import load_bundle


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("posm_pretrain", ["trainer.val_check_interval=3"]),
        ("posm_writer", ["model.classifier=Exc.full32.FC", "trainer.accumulate_grad_batches=3"]),
        ("sherlock_pretrain", ["model.operator_every=2", "trainer.accumulate_grad_batches=2", "run.figures_every=4"]),
        pytest.param("sherlock_finetune", [], marks=pytest.mark.slow),
        ("pen_embedding", []),
        pytest.param("page_embedding", [], marks=pytest.mark.slow),
    ],
)
def test_a_stopped_run_ends_with_the_weights_of_one_never_stopped(name, keys, monkeypatch):
    writer_folders("w", "pen" if name.startswith(("posm", "pen")) else "page")
    keys = [*keys, "data.path=w", "trainer.max_steps=7"]
    run(name, *keys, "run.dir=whole")
    original = History.on_train_batch_end

    def terminate_at_step_3(self, trainer, *arguments):
        original(self, trainer, *arguments)
        if trainer.global_step == 3:
            os.kill(os.getpid(), signal.SIGTERM)

    with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setattr(History, "on_train_batch_end", terminate_at_step_3)
        run(name, *keys, "run.dir=stopped")
    assert stop.value.code == 143 and not Path("stopped/metrics.json").exists()
    assert metrics(run(name, *keys, "run.dir=stopped"))["resumed_from_step"] == 3
    whole, resumed = load_bundle("whole"), load_bundle("stopped")
    assert resumed.digest == whole.digest

    Path("stopped/metrics.json").unlink()  # as if killed while evaluating
    assert metrics(run(name, *keys, "run.dir=stopped"))["resumed_from_step"] == 7
    assert load_bundle("stopped").digest == resumed.digest
