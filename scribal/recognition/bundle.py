"""A bundle: a folder with a model's weights and a JSON spec. Opening one runs no code from it."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save

from scribal.errors import ScribalError
from scribal.files import digest, replacing, write_json
from scribal.methods.embedding.embedder import PageEmbedder, PenEmbedder
from scribal.methods.posm.networks import Classifier, Reconstructor
from scribal.methods.sherlock.classifier import PageClassifier
from scribal.methods.sherlock.encoder import PageEncoder

FORMAT_VERSION = 1
SPEC, WEIGHTS = "spec.json", "weights.safetensors"
ARCHITECTURES: dict[str, Any] = {
    "posm_reconstructor": Reconstructor,
    "posm_classifier": Classifier,
    "sherlock_encoder": PageEncoder,
    "sherlock_classifier": PageClassifier,
    "pen_embedder": PenEmbedder,
    "page_embedder": PageEmbedder,
}
# The settings that no weight's shape bears out. Beyond these they would cost hours or all memory.
_LIMITS = {
    "scale": (0.001, 64), "size": (1, 1000), "stroke": (0.1, 99),
    "interval": (1e-5, 1), "width": (0.1, 16), "patches": (1, 10**9),
    "patch_size": (16, 224), "window": (4, 1024), "shift": (1, 10**9), "n_layers": (1, 3),
}  # fmt: skip


@dataclass(frozen=True)
class Bundle:
    model: Any  # one of ARCHITECTURES, in evaluation mode
    provenance: dict[str, Any]
    trained_on: frozenset[str]  # content digests, which keep these samples out of later scores
    digest: str  # of the weights


def save_bundle(folder: Path, model: Any, provenance: dict[str, Any], trained_on: frozenset[str]) -> None:
    weights = save({name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()})
    with replacing(folder / WEIGHTS) as draft:
        draft.write_bytes(weights)
    spec = {
        "format_version": FORMAT_VERSION,
        "architecture": next(name for name, kind in ARCHITECTURES.items() if type(model) is kind),
        "settings": model.settings,
        "weights_digest": digest(weights),
        "provenance": provenance,
        "trained_on": sorted(trained_on),
    }
    write_json(folder / SPEC, spec)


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
    try:
        spec = json.loads(spec_file)
        if spec["format_version"] > FORMAT_VERSION:
            raise ScribalError(f"The bundle {name} was written by a newer Scribal. Upgrade to open it.")
        if digest(weights_file) != spec["weights_digest"]:
            raise ValueError(f"{WEIGHTS} is not the file that {SPEC} describes")
        for setting, (low, high) in _LIMITS.items():
            if not low <= spec["settings"].get(setting, low) <= high:
                raise ValueError(f"its {setting} is not between {low} and {high}")
        build, weights = partial(ARCHITECTURES[spec["architecture"]], **spec["settings"]), load(weights_file)
        with torch.device("meta"):  # sizes in the spec cost nothing until the weights bear them out
            build().load_state_dict(weights, assign=True)
        model = build()
        model.load_state_dict(weights)
        return Bundle(model.eval(), dict(spec["provenance"]), frozenset(spec["trained_on"]), spec["weights_digest"])
    except (ValueError, LookupError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
        raise ScribalError(f"The bundle {name} is damaged ({error!r}). Copy or export it again.") from error
