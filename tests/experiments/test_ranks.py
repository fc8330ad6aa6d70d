import json
import os
import signal
from pathlib import Path

import pytest
import torch
from processes import free_port, output_of, python, started, wait_for
from samples import metrics, predictions, quick_keys, write

from experiments.config import load_config
from experiments.inputs import load_inputs
from experiments.scoring import score_held_out
from experiments.trainer import build_trainer
from scribal.errors import ScribalError
from scribal.evaluation.protocol import Trial
from scribal.methods.sherlock.losses import barlow_twins, info_nce
from scribal.recognition.bundle import load_bundle

pytestmark = pytest.mark.slow


def command(name, *keys):
    return ["-m", "experiments.run", name, *quick_keys(name), "trainer.max_steps=11", "run.dir=out", *keys]


def assert_ran_on(devices, nodes, name):
    """Its predictions are those of one process with the same model."""
    identity = json.loads(Path("out/run.json").read_text())["identity"]
    assert (identity["trainer.devices"], identity.get("trainer.num_nodes", 1)) == (devices, nodes)
    config = load_config("out/config.yaml")
    trial = Trial(load_bundle("out").model, load_inputs(config).corpus, config.target() or "writer")
    alone = score_held_out(trial, config.evaluation).predictions
    rows = [(row["level"], row["id"], row["writer"], row["predicted"]) for row in predictions("out")]
    assert rows == [row[:4] for row in alone] and len({row[:2] for row in rows}) == len(rows) > 0
    assert metrics("out")["train/steps"] == 11 and config.experiment == name


@pytest.mark.parametrize("name", ["posm_writer", "sherlock_finetune"])
def test_lightning_starts_both_stages_on_two_ranks(name):
    output = python(*command(name, "trainer.devices=2", "model.pretrained=auto"))
    assert output.count("Report: ") == 2 and len(list(Path("runs").iterdir())) == 1
    assert_ran_on(2, 1, name)


def torchrun(*options, port):
    return [
        "-m",
        "torch.distributed.run",
        "--master-addr=127.0.0.1",
        "--local-addr=127.0.0.1",
        f"--master-port={port}",
        *options,
    ]


def test_torchrun_starts_two_ranks():
    python(*torchrun("--nproc-per-node=2", port=free_port()), *command("pen_embedding"))
    assert_ran_on(2, 1, "pen_embedding")


def test_torchrun_joins_two_nodes():
    port = free_port()
    first, second = ([*torchrun("--nnodes=2", f"--node-rank={n}", port=port), *command("page_embedding")] for n in "01")
    with started(*first) as leader, started(*second) as other:
        assert "Report: " in output_of(leader) and "Report: " not in output_of(other)
    assert_ran_on(1, 2, "page_embedding")


def two_slurm_nodes(first, second):
    job = {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "2", "SLURM_NNODES": "2", "SLURM_NTASKS_PER_NODE": "1"}
    job |= {"SLURM_STEP_ID": "0", "SLURM_LOCALID": "0", "SLURM_JOB_NAME": "test", "MASTER_PORT": free_port()}
    return [started(*own, SLURM_PROCID=n, SLURM_NODEID=n, **job) for n, own in (("0", first), ("1", second))]


@pytest.mark.parametrize("name", ["posm_gender", "posm_handedness"])
def test_slurms_variables_join_two_nodes(name):
    write("hpc_ckpt_1.ckpt", "another run's, which Lightning would resume from")
    first, second = two_slurm_nodes(command(name), command(name))
    with first as leader, second as other:
        output_of(leader), output_of(other)
    assert_ran_on(1, 2, name)


BATCH_SCRIPT = {"SLURM_JOB_ID": "7", "SLURM_JOB_NAME": "test", "SLURM_PROCID": "0", "SLURM_LOCALID": "0"}
BATCH_SCRIPT |= {"SLURM_NODEID": "0", "SLURM_NNODES": "1"}


@pytest.mark.parametrize(("tasks", "devices"), [("1", 2), ("8", 1)])
def test_a_batch_script_without_srun_starts_its_own_ranks(tasks, devices):
    output = python(*command("posm_writer", f"trainer.devices={devices}"), SLURM_NTASKS=tasks, **BATCH_SCRIPT)
    assert ("Training on 2 x cpu" if devices == 2 else "Training on cpu") in output
    assert_ran_on(devices, 1, "posm_writer")


def test_several_nodes_without_srun_are_refused_rather_than_awaited(monkeypatch):
    for name, value in (BATCH_SCRIPT | {"SLURM_NTASKS": "2", "SLURM_NNODES": "2"}).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(ScribalError, match="Put `srun` before"):
        build_trainer({"max_steps": 1, "num_nodes": 2}, [])


def test_two_ranks_share_a_queue_and_agree_on_the_best_checkpoint():
    keys = ["model.objective=moco", "model.operator_every=3", "trainer.val_check_interval=4", "run.keep_best=true"]
    python(*command("sherlock_pretrain", "trainer.devices=2", "evaluation.splits=[]", *keys))
    queued = torch.load("out/last.ckpt")["state_dict"]["queue.documents"]
    assert (queued >= 0).sum() == 11 * 2 * 8 and metrics("out")["train/best_step"] in (4, 8)


LONG = command("pen_embedding", "trainer.max_steps=100000", "run.checkpoint_every=5")


def test_sigterm_to_one_rank_stops_all_and_a_node_that_cannot_resume_says_so():
    first, second = two_slurm_nodes(LONG, LONG)
    with first as leader, second as other:
        wait_for("out/last.ckpt", leader)
        other.terminate()
        output, _ = output_of(leader, 143), output_of(other, 143)
    assert f"saved at step {torch.load('out/last.ckpt')['global_step']}." in output
    first, second = two_slurm_nodes(LONG, [*LONG, "run.dir=elsewhere"])
    with first as leader, second as other:
        assert "all nodes share" in output_of(leader, 2)


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="finds the second rank through /proc")
@pytest.mark.parametrize("victim", [0, 1])
def test_a_rank_that_dies_ends_the_run(victim):
    with started(*LONG, "trainer.devices=2") as leader:
        wait_for("out/last.ckpt", leader)
        children = Path(f"/proc/{leader.pid}/task/{leader.pid}/children").read_text().split()
        (child,) = [pid for pid in children if "experiments.run" in Path(f"/proc/{pid}/cmdline").read_text()]
        os.kill((leader.pid, int(child))[victim], signal.SIGKILL)
        leader.communicate(timeout=60)
    assert leader.returncode and torch.load("out/last.ckpt")["global_step"] >= 5


@pytest.mark.parametrize(
    ("accelerator", "devices", "synchronised"), [("cuda", 2, True), ("cuda", 1, False), ("cpu", 2, False)]
)
def test_batchnorm_is_synchronised_on_several_gpus(accelerator, devices, synchronised, monkeypatch):
    for module in ("fabric", "pytorch"):
        monkeypatch.setattr(f"lightning.{module}.accelerators.cuda.num_cuda_devices", lambda: 2)
        monkeypatch.setattr(f"lightning.{module}.accelerators.mps.MPSAccelerator.is_available", lambda: False)
    trainer = build_trainer({"max_steps": 1, "accelerator": accelerator, "devices": devices}, [])
    assert bool(getattr(trainer.strategy, "_layer_sync", None)) == synchronised


def test_two_ranks_give_the_loss_and_gradients_of_the_joined_batch():
    script = """
import sys, torch
from scribal.errors import ScribalError
from scribal.methods.sherlock.losses import barlow_twins, info_nce

def work(rank):
    torch.distributed.init_process_group("gloo", init_method=sys.argv[1], rank=rank, world_size=2)
    views = torch.load("views.pt").chunk(2, 1)[rank].requires_grad_()
    loss = info_nce(*views, 0.2) + barlow_twins(*views)
    torch.save((loss.detach(), torch.autograd.grad(loss, views)[0]), f"{rank}.pt")
    torch.distributed.destroy_process_group()

if __name__ == "__main__":
    torch.multiprocessing.spawn(work, nprocs=2)
"""
    views = torch.randn(2, 8, 5, generator=torch.Generator().manual_seed(0))
    torch.save(views, "views.pt")
    python(write("ranks.py", script), Path("meeting").resolve().as_uri())
    losses, gradients = zip(*(torch.load(f"{rank}.pt") for rank in range(2)), strict=True)
    loss = info_nce(*views.requires_grad_(), 0.2) + barlow_twins(*views)
    torch.testing.assert_close(sum(losses) / 2, loss.detach())  # DDP averages over ranks
    torch.testing.assert_close(torch.cat(gradients, 1) / 2, torch.autograd.grad(loss, views)[0])
