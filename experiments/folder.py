"""A run's folder: its name, who may write to it, and how far the run has got."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from experiments.config import flattened, to_yaml
from experiments.identity import Identity, decisive, software
from experiments.schema import Config
from scribal.errors import ScribalError
from scribal.files import digest, remove_drafts, write_json, write_text

FORMAT_VERSION = 2
RECORD = "run.json"
_RESULTS = ("metrics.json", "report.html", "predictions.csv", "scores.npz")
_OURS = (*_RESULTS, "config.yaml", "last.ckpt", "model", "figures")


class RunFolder:
    def __init__(self, path: Path, config: Config, identity: Identity) -> None:
        self.path, self.config, self.identity = path, config, identity
        self.checkpoint, self.metrics = path / "last.ckpt", path / "metrics.json"
        self.report, self.bundle = path / "report.html", path / "model"

    @classmethod
    def of(cls, config: Config, identity: Identity, prefix: str | None = None) -> Self:
        """`run.dir`, unless it holds something else, or else a name that follows from the identity."""
        name = f"{prefix or config.experiment}-{digest(sorted(identity.items()))[:8]}"
        folder = cls(Path(config.run.dir or Path(config.run.root, name)).expanduser(), config, identity)
        folder._refuse_other_run()
        return folder

    @property
    def trained(self) -> bool:
        """Whether its model is as trained as the config asks."""
        if not self.metrics.exists():  # it is written last
            return False
        steps = read_json(self.metrics).get("train/steps")
        return steps is None or steps >= (self.config.run.extend_to or 0)

    @property
    def finished(self) -> bool:
        """Whether it has also been evaluated as the config asks."""
        if not self.trained:
            return False
        record = self.record()
        done = record.get("evaluation", record["identity"])  # format 1 had these keys in the identity
        unset = dict(flattened(asdict(type(self.config.evaluation)()), "evaluation."))
        return all(done.get(key, unset[key]) == value for key, value in self.evaluation_keys().items())

    def evaluation_keys(self) -> dict[str, Any]:
        return dict(flattened(asdict(self.config.evaluation), "evaluation."))

    def record(self) -> dict[str, Any]:
        return read_json(self.path / RECORD)

    def add_to_record(self, **facts: Any) -> None:
        write_json(self.path / RECORD, self.record() | facts)

    def keep_earlier_results(self) -> None:
        """Copies them to `earlier/1`, `earlier/2` and so on, before new ones take their place."""
        if not self.metrics.exists():
            return
        earlier = self.path / "earlier" / str(1 + len(list(self.path.glob("earlier/*"))))
        try:
            earlier.mkdir(parents=True)
            for name in (*_RESULTS, RECORD):
                if (self.path / name).exists():
                    shutil.copy2(self.path / name, earlier)
            for name in ("predictions.csv", "scores.npz"):  # the new evaluation may have none
                (self.path / name).unlink(missing_ok=True)
        except OSError as error:
            raise ScribalError(f"Cannot write {earlier}: {error.strerror}. Free some space.") from error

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
            if not (self.path / RECORD).exists():
                record = {"format": FORMAT_VERSION, "identity": self.identity, "wandb_id": uuid.uuid4().hex[:12]}
                write_json(self.path / RECORD, record | software())
            write_text(self.path / "config.yaml", to_yaml(self.config))
            yield
        finally:
            lock.release()

    def _refuse_other_run(self) -> None:
        if (self.path / RECORD).exists():
            record = self.record()
            before = decisive(record.get("identity", {}))
            keys = before | self.identity if "format" in record else before or self.identity
            if changed := [key for key in keys if before.get(key) != self.identity.get(key)]:
                raise ScribalError(f"{self.path} holds a run with other {', '.join(changed)}. Choose another run.dir.")
            if "format" not in record:
                raise ScribalError(f"{self.path} holds a run with other keys. Choose another run.dir.")
        elif present := [name for name in _OURS if (self.path / name).exists()]:
            raise ScribalError(
                f"{self.path} already holds {present[0]}, which is not this run's. Choose another run.dir."
            )


def read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise ScribalError(f"Cannot read {path} ({error}). Name a run's folder, or restore the file.") from error
