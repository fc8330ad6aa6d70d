"""The keys that all experiments have."""

import copy
import os
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, ClassVar

from scribal.formats import Kind


def key(
    default: Any, help: str, *, low: float | None = None, high: float | None = None, choices: Collection[str] = ()
) -> Any:
    """A dataclass field; `low` and `high` are inclusive."""
    limits = {"help": help, "low": low, "high": high, "choices": choices}
    return field(default_factory=default if callable(default) else lambda: copy.copy(default), metadata=limits)


@dataclass
class Data:
    path: str | None = key(None, "a corpus folder, writer folders, any folder or a manifest; unset: synthetic writers")
    corpus: str | None = key(None, "names the layout where the folder does not show it")
    split_seed: int | None = key(None, "shuffles the split where the data gives none; unset: id order")
    batch_size: int = key(256, "samples per step and rank", low=2)
    synthetic_writers: int = key(12, "how many, when data.path is unset", low=2, high=5000)


@dataclass
class Optimizer:
    learning_rate: float = key(3e-3, "AdamW's peak rate, which then decays along a cosine", low=1e-12)
    weight_decay: float = key(0.0, "on weight matrices only", low=0)
    warmup: float = key(0.05, "share of the steps spent raising the rate", low=0, high=1)


@dataclass
class Evaluation:
    splits: list[str] = key(["val", "test"], "[val] while choosing settings", choices=("val", "test"))
    stress_documents: int = key(24, "most documents in the stress table and the curve of ink; 0: neither", low=0)


@dataclass
class Run:
    dir: str | None = key(None, "unset: under run.root, named from the experiment, its config and its data")
    root: str = key("runs", "where runs are kept, and where model.pretrained=auto looks")
    checkpoint_every: int = key(1000, "optimiser steps between checkpoints", low=1)
    figures_every: int = key(10_000, "optimiser steps between figures sent to W&B", low=1)


@dataclass
class Wandb:
    mode: str = key(
        lambda: os.environ.get("WANDB_MODE") or "offline",
        "defaults to WANDB_MODE if that is set",
        choices=("offline", "online", "disabled"),
    )
    project: str = key("scribal", "the W&B project")
    entity: str | None = key(None, "the W&B user or team")
    share_private: bool = key(False, "also log page images and the table of predictions with writers' names")


@dataclass
class Config:
    kind: ClassVar[Kind]
    pretraining: ClassVar[str | None] = None  # the experiment that model.pretrained=auto stands for
    stroke_pixels: ClassVar[float] = 2.3  # pages are resized so that a corpus's strokes are about this wide
    on_command_line = frozenset[str]()  # the keys given as key=value; not a key itself

    experiment: str = key("", "the shipped experiment that supplies the defaults")
    recipe: str = key("", "the code that runs it")
    seed: int = key(0, "for weights, batches, masks and dropout", low=0, high=2**32 - 1)
    data: Data = field(default_factory=Data)
    model: Any = None
    optimizer: Optimizer = field(default_factory=Optimizer)
    trainer: dict[str, Any] = key({}, "arguments of Lightning's Trainer, such as max_steps, devices and accelerator")
    evaluation: Evaluation = field(default_factory=Evaluation)
    run: Run = field(default_factory=Run)
    wandb: Wandb = field(default_factory=Wandb)

    def target(self) -> str | None:
        """The label to be learnt; None in pretraining."""
        return None

    def check(self) -> None:
        """Refuse values that are impossible only together."""


PRETRAINED_HELP = "a bundle folder; auto: the matching pretraining, run first if there is none; unset: from scratch"
LABELLED_HELP = "labelled training documents a writer; unset: all"
