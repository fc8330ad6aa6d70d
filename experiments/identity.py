"""What makes two runs the same run: the keys that decide the model, the data by its content, and the code."""

import json
import platform
import re
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import asdict
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from experiments.config import flattened
from experiments.inputs import Inputs
from experiments.schema import Config
from scribal.files import digest
from scribal.methods.registry import entry_for

Identity = dict[str, Any]

_SOURCE = Path(__file__).parents[1]
_PACKAGES = ("scribal", "experiments", "datamodules", "lightning_modules", "callbacks")
# These say where things are and what is reported, not what is learnt. The inputs count by their content.
_INCIDENTAL = (
    "run.",
    "wandb.",
    "evaluation.",
    "recipe",
    "data.path",
    "trainer.accelerator",
    "trainer.enable_progress_bar",
    "trainer.log_every_n_steps",
    "trainer.logger",
    "model.find_handwriting",
)
_DECISIVE_IF_SET = ("run.keep_best", "run.patience", "model.find_handwriting")
_GRADIENT_KEYS = ("trainer.", "optimizer.", "data.batch_size")


def identity_of(config: Config, inputs: Inputs) -> Identity:
    identity = decisive(dict(flattened(asdict(config))))
    if not entry_for(config.experiment).trains:
        identity = {key: value for key, value in identity.items() if not key.startswith(_GRADIENT_KEYS)}
    identity["data"] = inputs.corpus.fingerprint()
    identity["model.pretrained"] = inputs.pretrained and inputs.pretrained.digest
    return json.loads(json.dumps(identity))  # as it will be read back


def decisive(keys: Mapping[str, Any]) -> Identity:
    """Those that change the model."""
    return {
        key: value
        for key, value in keys.items()
        if not key.startswith(_INCIDENTAL) or (key in _DECISIVE_IF_SET and value)
    }


def software() -> dict[str, Any]:
    needs = (re.split(r"[^\w.-]", line)[0] for line in metadata.requires("scribal") or () if ";" not in line)
    versions = {"python": platform.python_version()} | {name: _version(name) for name in ("scribal", *needs)}
    return {"commit": _commit(), "code": code_digest(), "versions": versions}


@cache
def code_digest() -> str:
    """Of our source files, so that it tells edits and wheels apart, which a commit does not."""
    return digest(*(path.read_bytes() for name in _PACKAGES for path in sorted((_SOURCE / name).rglob("*.py"))))


@cache
def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:  # another build of it may stand in, as for OpenCV
        return None


@cache
def _commit() -> str | None:
    """Of the checkout, or the one that pip installed from. A wheel has only its version."""
    if (_SOURCE / ".git").exists() and shutil.which("git"):
        command = ["git", "describe", "--always", "--dirty"]
        return subprocess.run(command, cwd=_SOURCE, capture_output=True, text=True).stdout.strip() or None
    origin = json.loads(metadata.distribution("scribal").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")
