"""Runs that are killed, share a cache, or meet a full or read-only disk."""

import os
import signal
import sys
from pathlib import Path

import pytest
import torch
from processes import output_of, python, started, wait_for
from samples import metrics, quick_keys, writer_folders

from scribal.recognition.bundle import load_bundle

pytestmark = pytest.mark.slow


def command(name, *keys):
    return ["-m", "experiments.run", name, *quick_keys(name), "evaluation.splits=[]", *keys]


def test_a_run_killed_while_saving_ends_as_one_never_stopped_under_the_same_wandb_id():
    writer_folders("w", "page")
    same = command("sherlock_pretrain", "data.path=w", "trainer.max_steps=40", "run.checkpoint_every=1")
    with started(*same, "run.dir=whole") as whole, started(*same, "run.dir=out", "wandb.mode=offline") as killed:
        wait_for("out/last.ckpt", killed)
        while not list(Path("out").glob(".draft-*.last.ckpt")):
            assert killed.poll() is None
        killed.kill()
        output_of(whole)
    python(*same, "run.dir=out", "wandb.mode=offline")
    assert 0 < metrics("out")["resumed_from_step"] < 40 and load_bundle("out").digest == load_bundle("whole").digest
    ids = [folder.name.rpartition("-")[2] for folder in Path("out/wandb").glob("offline-run-*")]
    assert len(ids) == 2 and len(set(ids)) == 1 and not list(Path("out").glob(".draft-*"))


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="finds the run's own processes through /proc")
def test_sigterm_to_the_whole_process_tree_still_saves():
    keys = ["trainer.max_steps=100000", "trainer.log_every_n_steps=1", "run.checkpoint_every=50", "run.dir=out"]
    with started(*command("posm_writer", *keys, "wandb.mode=offline")) as process:
        wait_for("out/last.ckpt", process)
        helpers = descendants(process.pid)
        for pid in [*helpers, process.pid]:
            os.kill(pid, signal.SIGTERM)
        output = output_of(process, 143)
    assert helpers and "Traceback" not in output
    assert f"saved at step {torch.load('out/last.ckpt')['global_step']}." in output


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return children + [descendant for child in children for descendant in descendants(child)]


def test_the_cpu_kernel_compiles_for_a_generic_processor_and_says_so_once(tmp_path):
    script = """
import torch
from scribal.methods.posm.blstm import ReluBLSTM, step_loop

layer, x = ReluBLSTM(32, 8), torch.randn(3, 5, 32)
with torch.no_grad():
    torch.testing.assert_close(layer(x), step_loop(x, *layer.parameters()), atol=1e-4, rtol=0)
print("equal")
"""
    first, second = (python("-c", script, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert "Compiling" in first and "equal" in first and second == "equal\n"


def test_two_runs_build_one_cache_at_once(tmp_path):
    same = command("pen_embedding")
    first, second = (started(*same, f"run.dir={name}", SCRIBAL_CACHE=str(tmp_path / "cache")) for name in "ab")
    with first as one, second as other:
        output_of(one), output_of(other)
    assert load_bundle("a").digest == load_bundle("b").digest
    assert len(list(Path("cache").glob("*.h5"))) == 3  # the points, and the tracks of train and of val


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
def test_a_full_disk_keeps_the_last_checkpoint():
    same = command("pen_embedding", "trainer.max_steps=100000", "run.checkpoint_every=2", "run.dir=out")
    with started(*same) as process:
        wait_for("out/last.ckpt", process)
        process.terminate()
        output_of(process, 143)
    before = Path("out/last.ckpt").stat()
    limited = "import resource, runpy; resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, 10**5)); "
    with started("-c", f"{limited} runpy.run_module('experiments.run', run_name='__main__')", *same[2:]) as process:
        output = output_of(process, 2)
    assert "Cannot write out/last.ckpt" in output and "Traceback" not in output
    assert Path("out/last.ckpt").stat().st_mtime_ns == before.st_mtime_ns


def test_the_demo_tells_its_writers_apart():
    output = python("-m", "experiments.demo", "trainer.accelerator=cpu")
    assert output.count("Report: ") == 4 and "[synthetic] Test" in output
    for name in ("posm_writer", "sherlock_finetune"):
        assert metrics(next(Path("runs").glob(f"{name}-*")))["test/document/top1"] > 0.9
