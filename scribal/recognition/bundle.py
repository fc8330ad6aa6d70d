"""A bundle: a folder with a method's spec as JSON and its fitted state. Opening one runs no code from it."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.numpy import load, save

from scribal.errors import ScribalError
from scribal.files import digest, replacing
from scribal.methods.base import Method, Spec
from scribal.methods.registry import restored_method

FORMAT_VERSION = 2
SPEC, WEIGHTS = "spec.json", "weights.safetensors"
_FORMAT_1_ARCHITECTURES = {
    "posm_reconstructor": "posm_pretrain",
    "posm_classifier": "posm_writer",
    "sherlock_encoder": "sherlock_pretrain",
    "sherlock_classifier": "sherlock_finetune",
    "pen_embedder": "pen_embedding",
    "page_embedder": "page_embedding",
}


@dataclass(frozen=True)
class Bundle:
    model: Method  # ready to use
    provenance: dict[str, Any]
    trained_on: frozenset[str]  # the digests of the parts that it was trained on, which keep them out of later scores
    digest: str  # of the weights that it was opened from

    def without_labels(self) -> Bundle:
        """As a gallery keeps it: with no training writer's name or mean vector."""
        return replace(self, model=self.model.without_labels())


def bundle_bytes(model: Method, provenance: dict[str, Any], trained_on: frozenset[str]) -> tuple[bytes, bytes]:
    """The contents of the two files."""
    weights, spec = save(model.state()), model.spec
    index = {
        "format_version": FORMAT_VERSION,
        "method": spec.name,
        "version": spec.version,
        "finder": spec.finder,
        "settings": spec.settings,
        "weights_digest": digest(weights),
        "provenance": provenance,
        "trained_on": sorted(trained_on),
    }
    return (json.dumps(index, indent=2) + "\n").encode(), weights


def save_bundle(folder: Path, model: Method, provenance: dict[str, Any], trained_on: frozenset[str]) -> None:
    spec, weights = bundle_bytes(model, provenance, trained_on)
    for name, content in ((WEIGHTS, weights), (SPEC, spec)):
        with replacing(folder / name) as draft:
            draft.write_bytes(content)


def load_bundle(folder: Path | str) -> Bundle:
    """`folder` is a bundle, or a run's folder with one in `model/`."""
    return open_bundle(*bundle_files(folder), name=folder)


def bundle_files(folder: Path | str) -> tuple[bytes, bytes]:
    """The spec and the weights."""
    folder = Path(folder).expanduser()
    if (folder / "model" / SPEC).is_file():
        folder /= "model"
    try:
        return (folder / SPEC).read_bytes(), (folder / WEIGHTS).read_bytes()
    except OSError as error:
        raise ScribalError(f"{folder} is not a bundle ({error}). Give the 'model' folder of a finished run.") from error


def open_bundle(spec_file: bytes, weights_file: bytes, name: Path | str) -> Bundle:
    """`name` is for errors."""
    try:
        index = json.loads(spec_file)
        if index["format_version"] > FORMAT_VERSION:
            raise ScribalError(f"The bundle {name} was written by a newer Scribal. Upgrade to open it.")
        if digest(weights_file) != index["weights_digest"]:
            raise ValueError(f"{WEIGHTS} is not the file that {SPEC} describes")
        model = restored_method(_spec_of(index), load(weights_file))
        return Bundle(model, dict(index["provenance"]), frozenset(index["trained_on"]), index["weights_digest"])
    except (ValueError, LookupError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
        raise ScribalError(f"The bundle {name} is damaged ({error!r}). Copy or export it again.") from error


def _spec_of(index: dict[str, Any]) -> Spec:
    if index["format_version"] == 1:
        return Spec(_FORMAT_1_ARCHITECTURES[index["architecture"]], 1, index["settings"])
    return Spec(index["method"], index["version"], index["settings"], index["finder"])
