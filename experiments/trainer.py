"""Lightning's Trainer, from the `trainer.*` keys."""

import inspect
import logging
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.callbacks import Checkpoint

from callbacks.stop_and_save import AtomicCheckpointIO
from experiments.class_paths import instantiate
from experiments.ranks import cluster_plugins
from scribal.errors import ScribalError, suggest
from scribal.hardware import has_bfloat16

_NOT_FOR_USERS = {
    "enable_checkpointing": "use run.checkpoint_every, or add a ModelCheckpoint to trainer.callbacks",
    "default_root_dir": "use run.dir",
    "plugins": "the experiment chooses them",
    "fast_dev_run": "use trainer.max_steps=1",
    "overfit_batches": "batches are drawn anew at each step, so give a small data.path instead",
}
_COUNTS = ("max_steps", "max_epochs", "accumulate_grad_batches", "log_every_n_steps", "num_nodes")
_PRECISIONS = ("32-true", "bf16-mixed", "16-mixed", "32", "bf16", "16")  # the weights stay in float32
_VALIDATIONS, _FEWEST_BATCHES_BETWEEN = 10, 50  # in a run that is measured in steps


def check_trainer(options: Mapping[str, Any]) -> Trainer:
    """Refuse bad keys before any work. The bare Trainer tells this process its rank and its device."""
    for name, value in options.items():
        _check_key(name, value)
    if not (options.get("max_steps") or options.get("max_epochs")):
        raise ScribalError("The run has no end. Set trainer.max_steps or trainer.max_epochs.")
    return build_trainer(options, [])


def build_trainer(options: Mapping[str, Any], callbacks: Sequence[Callback], folder: Path = Path()) -> Trainer:
    """`callbacks` are the experiment's own. They follow the user's, so that the last checkpoint holds their states."""
    _quieten_lightning()
    if not torch.cuda.is_available():  # as Lightning sets this, every optimiser step would look for a driver again
        os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "0"
    settings = _with_defaults(options)
    settings["callbacks"] = [*instantiate("callbacks", options.get("callbacks"), folder), *callbacks]
    settings["logger"] = instantiate("logger", options.get("logger"), folder) or False
    settings["enable_checkpointing"] = any(isinstance(callback, Checkpoint) for callback in settings["callbacks"])
    settings["enable_progress_bar"] = False  # `History` draws one over the whole run
    settings["default_root_dir"] = folder

    bare = _trainer(settings)  # which devices there are is known only now
    device = bare.strategy.root_device
    settings.setdefault("precision", "bf16-mixed" if has_bfloat16(device.type) else "32-true")
    settings.setdefault("sync_batchnorm", bare.world_size > 1 and device.type == "cuda")  # PyTorch has it for GPUs only
    return _trainer(settings)


def describe_devices(trainer: Trainer) -> str:
    """Such as `2 x cuda (NVIDIA H100), bf16-mixed`."""
    device = trainer.strategy.root_device
    name = f"cuda ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else device.type
    count = f"{trainer.world_size} x " if trainer.world_size > 1 else ""
    return f"{count}{name}, {trainer.precision}"


def _check_key(name: str, value: Any) -> None:
    valid = inspect.signature(Trainer.__init__).parameters.keys() - {"self"}
    if name in _NOT_FOR_USERS:
        raise ScribalError(f"trainer.{name} cannot be set: {_NOT_FOR_USERS[name]}.")
    if name not in valid:
        hint = suggest(f"trainer.{name}", [f"trainer.{key}" for key in valid])
        raise ScribalError(f"There is no key 'trainer.{name}'. {hint}")
    if value is None:
        return
    if name in _COUNTS and (type(value) is not int or value < 1):
        raise ScribalError(f"trainer.{name} must be a whole number of at least 1, not {value!r}.")
    if name == "gradient_clip_val" and isinstance(value, int | float) and not value >= 0:
        raise ScribalError(f"trainer.gradient_clip_val must be at least 0, not {value}.")
    if name == "precision" and str(value) not in _PRECISIONS:
        raise ScribalError(f"trainer.precision cannot be {value}; it is one of {', '.join(_PRECISIONS[:3])}.")


def _with_defaults(options: Mapping[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {
        # Lightning would take a Mac's GPU, for which there is no BLSTM kernel.
        "accelerator": "cuda" if torch.cuda.is_available() else "cpu",
        "devices": 1,
        "gradient_clip_val": 0,
        "num_sanity_val_steps": 0,
        "enable_model_summary": False,
        "enable_autolog_hparams": False,  # the run's config holds them
    }
    settings |= {name: value for name, value in options.items() if value is not None}
    by_epochs = {"max_epochs", "check_val_every_n_epoch"} & settings.keys()
    interval = settings.get("val_check_interval")
    if not by_epochs and (interval is None or type(interval) is int):
        batches = settings["max_steps"] * settings.get("accumulate_grad_batches", 1)
        usual = max(settings["max_steps"] // _VALIDATIONS, _FEWEST_BATCHES_BETWEEN)
        interval = interval or usual * settings.get("accumulate_grad_batches", 1)
        settings |= {"val_check_interval": min(interval, batches), "check_val_every_n_epoch": None}
    return settings


def _trainer(settings: Mapping[str, Any]) -> Trainer:
    try:
        plugins = cluster_plugins(settings.get("num_nodes", 1))
        return Trainer(**settings, plugins=[AtomicCheckpointIO(), *plugins])
    except (MisconfigurationException, ValueError, TypeError, RuntimeError) as error:
        raise ScribalError(f"Lightning refuses the trainer.* keys: {error}") from error


def _quieten_lightning() -> None:
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    for message in (
        "number of training batches",  # modules log at the end of each epoch too
        "in eval mode at the start",  # a frozen backbone
        "across ranks is zero",  # a corpus without a val split
        "LeafSpec",
        "`srun` command is available",
    ):
        warnings.filterwarnings("ignore", f".*{message}")
