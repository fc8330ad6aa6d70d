"""The keys that all experiments have."""

import copy
import os
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from scribal.formats import Kind


def key(
    default: Any, help: str, *, low: float | None = None, high: float | None = None, choices: Collection[str] = ()
) -> Any:
    """A dataclass field; `low` and `high` are inclusive."""
    limits = {"help": help, "low": low, "high": high, "choices": choices}
    return field(default_factory=default if callable(default) else lambda: copy.copy(default), metadata=limits)


@dataclass
class Data:
    path: Any = key(None, "a corpus folder, writer folders, any folder, a manifest, or [several]; unset: synthetic")
    corpus: str | None = key(None, "names the layout where the folder does not show it")
    protocol: str | None = key(None, "a corpus's split by name, such as closed, unseen or retrieval")
    split_seed: int | None = key(None, "shuffles the split where the data gives none; unset: id order")
    batch_size: int = key(256, "samples per step and rank", low=2)
    synthetic_writers: int = key(12, "how many, when data.path is unset", low=2, high=5000)

    def paths(self) -> list[str]:
        given = self.path if isinstance(self.path, list) else [self.path]
        return [str(path) for path in given if path is not None]


@dataclass
class Corruption(Data):
    """SherlockNet's ways of building, damaging and forging pages, which serve any page method."""

    fha: str = key("none", "the paper's page construction", choices=("none", "splice", "crop"))
    fha_pages: int = key(4, "spliced pages for each writer and split", low=1)
    fha_lines: int = key(5, "lines on a spliced or cropped page", low=1)
    damage: float = key(0.0, "share of every page to damage", low=0, high=1)
    forgery: float = key(0.0, "share of the labelled documents to replace with a similar hand's", low=0, high=0.9)
    forgers: str | None = key(None, "a corpus that the forgeries come from; unset: other writers' training pages")
    corruption_seed: int = key(0, "for splicing, damage and forgery", low=0)


@dataclass
class Optimizer:
    learning_rate: float = key(3e-3, "AdamW's peak rate, which then decays along a cosine", low=1e-12)
    weight_decay: float = key(0.0, "on weight matrices only", low=0)
    warmup: float = key(0.05, "share of the steps spent raising the rate", low=0, high=1)


@dataclass
class Evaluation:
    splits: list[str] = key(["val", "test"], "[val] while choosing settings", choices=("val", "test"))
    stress_documents: int = key(24, "most documents in the stress table and the curve of ink; 0: neither", low=0)
    open_set: bool = key(False, "also make every third writer a stranger: who is named, and the ratios' Cllr")
    clustering: bool = key(False, "also sort all the documents into hands")
    folds: int | None = key(None, "also cross-validate identification over this many folds", low=2, high=100)


@dataclass
class PageEvaluation(Evaluation):
    damage: list[float] = key([], "also score with each of these shares of the pages damaged", low=0.01, high=1)
    damage_seeds: int = key(1, "how many seeds each of those is averaged over", low=1)


@dataclass
class Run:
    dir: str | None = key(None, "unset: under run.root, named from the experiment, its config and its data")
    root: str = key("runs", "where runs are kept, and where model.pretrained=auto looks")
    checkpoint_every: int = key(1000, "optimiser steps between checkpoints", low=1)
    figures_every: int = key(10_000, "optimiser steps between figures sent to W&B", low=1)
    keep_best: bool = key(False, "export the checkpoint that did best on val, not the last")
    patience: int | None = key(None, "stop after this many validations without a new best", low=1)
    extend_to: int | None = key(None, "train a finished run on, to this many optimiser steps in all", low=1)


@dataclass
class Wandb:
    mode: str = key(
        lambda: os.environ.get("WANDB_MODE") or ("online" if os.environ.get("WANDB_SWEEP_ID") else "offline"),
        "defaults to WANDB_MODE if that is set, and to online under `wandb agent`",
        choices=("offline", "online", "disabled"),
    )
    project: str = key("scribal", "the W&B project")
    entity: str | None = key(None, "the W&B user or team")
    group: str | None = key(None, "runs that belong together; unset: the experiment")
    tags: list[str] = key([], "the run's tags")
    share_private: bool = key(False, "also log page images and the table of predictions with writers' names")


@dataclass
class Config:
    kind: ClassVar[Kind]
    pretraining: ClassVar[str | None] = None  # the experiment that model.pretrained=auto stands for
    stroke_pixels: ClassVar[float] = 2.3  # pages are resized so that a corpus's strokes are about this wide
    on_command_line = frozenset[str]()  # the keys given as key=value; not a key itself
    given = frozenset[str]()  # those, and the keys of the user's YAML

    experiment: str = key("", "a registered method, which supplies the defaults")
    seed: int = key(0, "for weights, batches, masks and dropout", low=0, high=2**32 - 1)
    data: Data = field(default_factory=Data)
    model: Any = None
    optimizer: Optimizer = field(default_factory=Optimizer)
    trainer: dict[str, Any] = key({}, "arguments of Lightning's Trainer, such as max_steps, devices and accelerator")
    evaluation: Evaluation = field(default_factory=Evaluation)
    run: Run = field(default_factory=Run)
    wandb: Wandb = field(default_factory=Wandb)

    @property
    def pretrained(self) -> str | None:
        return getattr(self.model, "pretrained", None)

    def changed(self, **sections: Any) -> Self:
        """A copy with other values that still knows which keys the user gave."""
        config = replace(self, **sections)
        config.on_command_line, config.given = self.on_command_line, self.given
        return config

    def target(self) -> str | None:
        """The label to be learnt; None in pretraining."""
        return None

    def check(self) -> None:
        """Refuse values that are impossible only together."""


PRETRAINED_HELP = "a bundle folder; auto: the matching pretraining, run first if there is none; unset: from scratch"
LABELLED_HELP = "labelled training documents a writer; unset: all"
