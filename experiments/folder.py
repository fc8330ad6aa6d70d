"""A run's folder: its name, who may write to it, and whether it is finished."""

import json
import platform
import re
import shutil
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from experiments.config import flattened, to_yaml
from experiments.inputs import Inputs
from experiments.schema import Config
from scribal.errors import ScribalError
from scribal.files import digest, remove_drafts, write_json, write_text

# These say where things are, not what is computed; the inputs count by their content.
_INCIDENTAL = ("run.", "wandb.", "data.path", "model.pretrained", "trainer.enable_progress_bar")


class RunFolder:
    def __init__(self, config: Config, inputs: Inputs) -> None:
        self.config = config
        self.identity = {key: value for key, value in flattened(asdict(config)) if not key.startswith(_INCIDENTAL)}
        self.identity["data"] = inputs.corpus.fingerprint()
        self.identity["model.pretrained"] = inputs.pretrained and inputs.pretrained.digest
        name = f"{config.experiment}-{digest(sorted(self.identity.items()))[:8]}"
        self.path = Path(config.run.dir or Path(config.run.root, name)).expanduser()
        self.checkpoint, self.metrics = self.path / "last.ckpt", self.path / "metrics.json"
        self.report, self.bundle, self._record = self.path / "report.html", self.path / "model", self.path / "run.json"
        self._refuse_other_run()

    @property
    def finished(self) -> bool:
        return self.metrics.exists()  # it is written last

    def record(self) -> dict[str, Any]:
        try:
            return json.loads(self._record.read_bytes())
        except (OSError, ValueError) as error:
            raise ScribalError(f"Cannot read {self._record} ({error}). Choose another run.dir.") from error

    def add_to_record(self, **facts: Any) -> None:
        write_json(self._record, self.record() | facts)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        lock = FileLock(self.path / ".lock", timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout as error:
            raise ScribalError(
                f"Another process is running in {self.path}. Wait, or choose another run.dir."
            ) from error
        except OSError as error:
            raise ScribalError(f"Cannot write to {self.path}: {error.strerror}. Choose another run.dir.") from error
        try:
            remove_drafts(self.checkpoint)  # a killed attempt's
            if not self._record.exists():
                write_json(self._record, {"identity": self.identity, "wandb_id": uuid.uuid4().hex[:12], **_software()})
            write_text(self.path / "config.yaml", to_yaml(self.config))
            yield
        finally:
            lock.release()

    def _refuse_other_run(self) -> None:
        ours = ("config.yaml", "metrics.json", "report.html", "predictions.csv", "last.ckpt", "model", "figures")
        present = [name for name in ours if (self.path / name).exists()]
        if self._record.exists():
            before = self.record().get("identity", {})
            if changed := [key for key in before | self.identity if before.get(key) != self.identity.get(key)]:
                raise ScribalError(f"{self.path} holds a run with other {', '.join(changed)}. Choose another run.dir.")
        elif present:
            raise ScribalError(
                f"{self.path} already holds {present[0]}, which is not this run's. Choose another run.dir."
            )


def _software() -> dict[str, Any]:
    needs = (re.split(r"[^\w.-]", line)[0] for line in metadata.requires("scribal") or () if ";" not in line)
    versions = {"python": platform.python_version()} | {name: _version(name) for name in ("scribal", *needs)}
    return {"commit": _commit(), "versions": versions}


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:  # another build of it may stand in, as for OpenCV
        return None


def _commit() -> str | None:
    """Of the checkout, or the one that pip installed from. A wheel has only its version."""
    source = Path(__file__).parents[1]
    if (source / ".git").exists() and shutil.which("git"):
        command = ["git", "describe", "--always", "--dirty"]
        return subprocess.run(command, cwd=source, capture_output=True, text=True).stdout.strip() or None
    origin = json.loads(metadata.distribution("scribal").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")
