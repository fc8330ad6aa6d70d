"""`model.pretrained=auto`: which pretraining belongs to a fine-tuning run."""

from dataclasses import asdict
from pathlib import Path

from experiments.config import flattened, load_config
from experiments.inputs import load_inputs
from experiments.schema import Config
from scribal.errors import ScribalError
from scribal.recognition.bundle import SPEC, load_bundle

_SAME_DATA = ("path", "corpus", "split_seed", "synthetic_writers", "scale", "fha", "fha_pages", "fha_lines", "damage")
_SAME_MODEL = ("encoder", "window", "backbone", "patch_size", "energy_operator")


def matching_pretraining(config: Config) -> Config:
    """The shipped pretraining on the same data and encoder, with whatever `trainer.*` keys the user changed."""
    if not config.pretraining:
        raise ScribalError(f"{config.experiment} has no pretraining for model.pretrained=auto. Give a bundle folder.")
    wanted, shipped = load_config(config.pretraining), load_config(config.experiment)
    for section, names in (("data", _SAME_DATA), ("model", _SAME_MODEL)):
        for name in names:
            if (value := getattr(getattr(config, section), name, None)) is not None:
                setattr(getattr(wanted, section), name, value)
    wanted.trainer |= {
        name: value
        for name, value in config.trainer.items()
        if shipped.trainer.get(name) != value or f"trainer.{name}" in config.on_command_line
    }
    wanted.seed, wanted.wandb, wanted.evaluation.splits = config.seed, config.wandb, config.evaluation.splits
    wanted.run.root, wanted.evaluation.stress_documents = config.run.root, config.evaluation.stress_documents
    if config.run.checkpoint_every != shipped.run.checkpoint_every:
        wanted.run.checkpoint_every = config.run.checkpoint_every
    return wanted


def find_pretraining(wanted: Config) -> Path | None:
    """The longest finished pretraining on this data and encoder, so that a quick trial never displaces a real one."""
    facts = {key: value for key, value in flattened(asdict(wanted)) if key.removeprefix("model.") in _SAME_MODEL}
    facts |= {"recipe": wanted.recipe, "data": load_inputs(wanted).corpus.fingerprint()}
    found = []
    for metrics in Path(wanted.run.root).expanduser().glob(f"{wanted.experiment}-*/metrics.json"):
        folder = metrics.with_name("model")
        if (folder / SPEC).exists() and facts.items() <= (origin := load_bundle(folder).provenance)["identity"].items():
            found.append((origin["steps"], metrics.stat().st_mtime, folder))
    return max(found)[2] if found else None
