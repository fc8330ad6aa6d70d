"""Real subprocesses, started as users start them."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import torch
from samples import metrics, predictions, quick_keys, write

from experiments.config import SHIPPED
from scribal.pages.losses import barlow_twins, info_nce

pytestmark = pytest.mark.slow
LOOPBACK = {"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}


def python(*arguments):
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | LOOPBACK, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", ["posm_writer", "sherlock_finetune"])
def test_both_stages_run_on_two_ranks_and_count_each_item_once(name):
    keys = [*quick_keys(name), "trainer.max_steps=11", "trainer.devices=2", "model.pretrained=auto", "run.dir=out"]
    output = python("-m", "experiments.run", name, *keys)
    assert output.count("Report: ") == 2 and len(list(Path("runs").iterdir())) == 1
    documents = [row["id"] for row in predictions("out") if row["level"] == "document"]
    assert len(documents) == len(set(documents)) == 18 and metrics("out")["train/steps"] == 11


def test_two_ranks_give_the_loss_and_gradients_of_the_joined_batch():
    script = """
import sys, torch
from scribal.pages.losses import barlow_twins, info_nce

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


def test_the_demo_tells_its_writers_apart():
    output = python("-m", "experiments.demo", "trainer.accelerator=cpu")
    assert output.count("Report: ") == 4 and "[synthetic] Test" in output
    for name in ("posm_writer", "sherlock_finetune"):
        assert metrics(next(Path("runs").glob(f"{name}-*")))["test/document/top1"] > 0.9


def test_the_wheel_holds_the_configs_and_the_template():
    root = Path(__file__).parents[2]
    shutil.copytree(root, "source", ignore=shutil.ignore_patterns(".*", "runs", "build", "*.egg-info", "__pycache__"))
    python("-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation", "--no-index", "./source")
    names = zipfile.ZipFile(next(Path().glob("*.whl"))).namelist()
    wanted = [
        "scribal/reports/templates/run.html",
        "experiments/paper_tables.yaml",
        *(f"experiments/configs/{n}.yaml" for n in SHIPPED),
    ]
    assert set(wanted) <= set(names)
