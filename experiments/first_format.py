"""Run folders of format 1. The command that made one still finds it, though defaults and splits have changed since."""

import copy
from dataclasses import asdict
from functools import reduce
from pathlib import Path
from typing import Any

from experiments.config import flattened, load_config
from experiments.folder import RECORD, RunFolder, read_json
from experiments.identity import decisive, identity_of
from experiments.inputs import Inputs, load_inputs
from experiments.schema import Config

# What a key stood for in those runs, where the default is now another or the key is new and changes the model.
FORMER_DEFAULTS: dict[str, dict[str, Any]] = {
    "posm_writer": {"model.window_steps": False},
    "posm_gender": {"model.window_steps": False},
    "posm_handedness": {"model.window_steps": False},
    "pen_embedding": {"model.tune": False},
    "page_embedding": {"model.tune": False, "model.streams.outline": 0.0, "model.streams.word_shape": 0.0},
    "sherlock_pretrain": {"model.rescale": False, "model.queue": 0},
    "sherlock_finetune": {"model.rescale": False, "model.plain_whitening": False},
}
_BY_CONTENT = ("data", "model.pretrained")


def first_format_run(config: Config) -> tuple[Inputs, RunFolder] | None:
    """The folder that this command made, with the inputs that it had. The folder's `config` is the run's own."""
    if config.run.dir:
        folders = [Path(config.run.dir).expanduser()]
    else:
        folders = sorted(Path(config.run.root).expanduser().glob(f"{config.experiment}-*"))
    former = with_former_defaults(config)
    keys = decisive(dict(flattened(asdict(former))))
    defaults = decisive(dict(flattened(asdict(with_former_defaults(load_config(config.experiment))))))
    inputs = None
    for folder in folders:
        if not (folder / RECORD).is_file() or "format" in (record := read_json(folder / RECORD)):
            continue
        stored = decisive(record.get("identity", {}))
        wanted = {key: value for key, value in (defaults | stored).items() if key not in _BY_CONTENT}
        if not stored or any(keys.get(key) != value for key, value in wanted.items()):
            continue
        inputs = inputs or load_inputs(former, first_format=True)
        identity = identity_of(former, inputs)
        if all(stored[key] == identity[key] for key in _BY_CONTENT):
            return inputs, RunFolder(folder, former, identity)
    return None


def with_former_defaults(config: Config) -> Config:
    former = copy.deepcopy(config)
    for key, value in FORMER_DEFAULTS.get(config.experiment, {}).items():
        if key in config.given:
            continue
        *sections, name = key.split(".")
        section = reduce(getattr, sections, former)
        if isinstance(section, dict):
            section[name] = value
        else:
            setattr(section, name, value)
    return former
