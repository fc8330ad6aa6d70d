"""Who started this process, and what follows for the run."""

import os
import threading
import time

from lightning import Trainer
from lightning.fabric.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)

from scribal.errors import ScribalError

_FIRST_RESERVED_STEP = 0xFFFFFFF0  # SLURM numbers a job's batch script and interactive shell from here


def launcher_keys() -> dict[str, int]:
    """The `trainer.*` keys that torchrun or srun has already settled."""
    if TorchElasticEnvironment.detect():
        ranks, nodes = int(os.environ["WORLD_SIZE"]), int(os.environ["GROUP_WORLD_SIZE"])
    elif _srun_started_ranks():
        ranks, nodes = int(os.environ["SLURM_NTASKS"]), int(os.environ.get("SLURM_NNODES", 1))
    else:
        return {}
    return {"devices": ranks // nodes, "num_nodes": nodes} if ranks > 1 else {}


def cluster_plugins(nodes: int) -> list[ClusterEnvironment]:
    """Lightning takes any SLURM job for one whose ranks are started already, which a plain batch script's are not."""
    if TorchElasticEnvironment.detect() or not SLURMEnvironment.detect():
        return []
    if _srun_started_ranks():
        # Lightning's requeueing would leave checkpoints in the working folder, for any later run to pick up.
        return [SLURMEnvironment(auto_requeue=False)]
    if nodes > 1 and "NODE_RANK" not in os.environ:
        raise ScribalError(
            f"trainer.num_nodes is {nodes}, but nothing has started the other nodes. "
            "Put `srun` before the command, with one task for each device."
        )
    return [LightningEnvironment()]


def end_with_parent(trainer: Trainer) -> None:
    """Lightning watches the ranks that it starts, but they do not watch it, and on GPUs would wait for half an hour."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if trainer.local_rank and isinstance(getattr(trainer.strategy, "cluster_environment", None), LightningEnvironment):
        threading.Thread(target=watch, args=[os.getppid()], daemon=True).start()


def _srun_started_ranks() -> bool:
    """A batch script sees SLURM_NTASKS too, but only a task of `srun` belongs to a numbered step."""
    if not SLURMEnvironment.detect() or int(os.environ["SLURM_NTASKS"]) == 1:
        return False
    step = os.environ.get("SLURM_STEP_ID") or os.environ.get("SLURM_STEPID", "")
    return step.isdigit() and int(step) < _FIRST_RESERVED_STEP
