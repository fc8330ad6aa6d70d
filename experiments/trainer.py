"""Lightning's Trainer, from the `trainer.*` keys."""

import inspect
import logging
import os
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from lightning import Callback, Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException

from callbacks.stop_and_save import AtomicCheckpointIO
from experiments.ranks import cluster_plugins
from scribal.errors import ScribalError, suggest

_IN_STEPS = "batches are drawn at random, so set a run's length with trainer.max_steps"
_NOT_FOR_USERS = {
    **dict.fromkeys(("max_epochs", "min_epochs", "limit_train_batches", "overfit_batches", "fast_dev_run"), _IN_STEPS),
    "check_val_every_n_epoch": "use trainer.val_check_interval",
    "logger": "use wandb.mode",
    "enable_checkpointing": "use run.checkpoint_every",
    "default_root_dir": "use run.dir",
    "callbacks": "the experiment chooses them",
    "plugins": "the experiment chooses them",
}
_COUNTS = ("max_steps", "accumulate_grad_batches", "log_every_n_steps", "num_nodes")


def check_trainer(options: dict[str, Any]) -> Trainer:
    """Refuse bad keys before any work. The bare Trainer tells this process its rank."""
    valid = inspect.signature(Trainer.__init__).parameters.keys() - {"self"}
    for name, value in options.items():
        if name in _NOT_FOR_USERS:
            raise ScribalError(f"trainer.{name} cannot be set: {_NOT_FOR_USERS[name]}.")
        if name not in valid:
            raise ScribalError(
                f"There is no key 'trainer.{name}'. {suggest(f'trainer.{name}', (f'trainer.{v}' for v in valid))}"
            )
        if name in _COUNTS and (type(value) is not int or value < 1):
            raise ScribalError(f"trainer.{name} must be a whole number of at least 1, not {value!r}.")
        if name == "gradient_clip_val" and isinstance(value, int | float) and not value >= 0:
            raise ScribalError(f"trainer.gradient_clip_val must be at least 0, not {value}.")
    return build_trainer(options, [], validates=True)


def build_trainer(options: dict[str, Any], callbacks: Sequence[Callback], validates: bool) -> Trainer:
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", ".*resuming from a checkpoint that ended before")  # our batches follow the step
    warnings.filterwarnings("ignore", ".*number of training batches")
    warnings.filterwarnings("ignore", ".*in eval mode at the start")  # a frozen backbone
    warnings.filterwarnings("ignore", ".*LeafSpec")
    warnings.filterwarnings("ignore", ".*`srun` command is available")
    if not torch.cuda.is_available():  # as Lightning sets this, every optimiser step would look for a driver again
        os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "0"
    batches = options["max_steps"] * options.get("accumulate_grad_batches", 1)
    defaults = {
        "devices": 1, "val_check_interval": max(batches // 10, min(batches, 50)),
        "num_sanity_val_steps": 0, "enable_model_summary": False,
    }  # fmt: skip
    fixed = {"enable_progress_bar": False, "enable_checkpointing": False, "logger": False, "max_epochs": 1}
    settings: dict[str, Any] = defaults | options | fixed | ({} if validates else {"limit_val_batches": 0})
    try:
        settings["val_check_interval"] = min(settings["val_check_interval"], batches)
        build: Any = partial(Trainer, callbacks=list(callbacks), plugins=[AtomicCheckpointIO(), *cluster_plugins()])
        trainer = build(**settings)
        # PyTorch can synchronise BatchNorm on GPUs only, and which devices there are is known only now.
        on_gpus = trainer.world_size > 1 and trainer.strategy.root_device.type == "cuda"
        return build(**{"sync_batchnorm": True} | settings) if on_gpus else trainer
    except (MisconfigurationException, ValueError, TypeError, RuntimeError) as error:
        raise ScribalError(f"Lightning refuses the trainer.* keys {options}: {error}") from error
