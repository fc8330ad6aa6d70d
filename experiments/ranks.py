"""Who started this process, and what follows for the run."""

import os
import threading
import time

from lightning import Trainer
from lightning.fabric.plugins.environments import LightningEnvironment, SLURMEnvironment, TorchElasticEnvironment


def launcher_keys() -> dict[str, int]:
    """The `trainer.*` keys that torchrun or srun has already settled."""
    if TorchElasticEnvironment.detect():
        ranks, nodes = int(os.environ["WORLD_SIZE"]), int(os.environ["GROUP_WORLD_SIZE"])
    elif SLURMEnvironment.detect():
        ranks, nodes = int(os.environ["SLURM_NTASKS"]), int(os.environ.get("SLURM_NNODES", 1))
    else:
        return {}
    return {"devices": ranks // nodes, "num_nodes": nodes} if ranks > 1 else {}


def cluster_plugins() -> list[SLURMEnvironment]:
    """Lightning's own requeueing would leave checkpoints in the working folder, for any later run to pick up."""
    under_slurm = SLURMEnvironment.detect() and not TorchElasticEnvironment.detect()
    return [SLURMEnvironment(auto_requeue=False)] if under_slurm else []


def end_with_parent(trainer: Trainer) -> None:
    """Lightning watches the ranks that it starts, but they do not watch it, and on GPUs would wait for half an hour."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if trainer.local_rank and isinstance(getattr(trainer.strategy, "cluster_environment", None), LightningEnvironment):
        threading.Thread(target=watch, args=[os.getppid()], daemon=True).start()
