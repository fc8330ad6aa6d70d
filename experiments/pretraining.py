"""`model.pretrained=auto`: which pretraining belongs to a fine-tuning run."""

from pathlib import Path

from experiments.config import load_config
from experiments.first_format import with_former_defaults
from experiments.folder import RECORD, read_json
from experiments.identity import Identity, identity_of
from experiments.inputs import load_inputs
from experiments.schema import Config
from scribal.errors import ScribalError
from scribal.recognition.bundle import SPEC

_SAME_DATA = (
    *("path", "corpus", "protocol", "split_seed", "synthetic_writers", "scale"),
    *("fha", "fha_pages", "fha_lines", "damage", "forgery", "forgers", "corruption_seed"),
)
_SAME_MODEL = (
    *("encoder", "window"),
    *("backbone", "hub_weights", "patch_size", "energy_operator", "cleaning", "rescale", "find_handwriting"),
)
# How hard a pretraining worked, or where its data lies. Any other key makes it another method or another seed.
_EFFORT = ("trainer.", "optimizer.", "run.", "data.batch_size", "data.shift", "data.views", "data.patches")
_PLACE = ("data.corpus", "data.protocol", "data.forgers", "data.synthetic_writers", "data.split_seed")


def matching_pretraining(config: Config) -> Config:
    """The shipped pretraining on the same data and encoder, with whatever `trainer.*` keys the user changed."""
    if not config.pretraining:
        raise ScribalError(f"{config.experiment} has no pretraining for model.pretrained=auto. Give a bundle folder.")
    wanted, shipped = load_config(config.pretraining), load_config(config.experiment)
    for section, names in (("data", _SAME_DATA), ("model", _SAME_MODEL)):
        for name in names:
            value = getattr(getattr(config, section), name, None)
            if value is not None and hasattr(getattr(wanted, section), name):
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
    """The longest finished one with this data, seed and method, so that a quick trial never displaces a real one."""
    inputs = load_inputs(wanted)
    current, former = (_defining(identity_of(config, inputs)) for config in (wanted, with_former_defaults(wanted)))
    found = []
    for metrics in Path(wanted.run.root).expanduser().glob(f"{wanted.experiment}-*/metrics.json"):
        bundle, record = metrics.with_name("model"), read_json(metrics.with_name(RECORD))
        facts, stored = current if "format" in record else former, record["identity"]
        if (bundle / SPEC).exists() and all(stored.get(key, value) == value for key, value in facts.items()):
            found.append((read_json(metrics)["train/steps"], metrics.stat().st_mtime, bundle))
    return max(found)[2] if found else None


def _defining(identity: Identity) -> Identity:
    return {
        key: value for key, value in identity.items() if not key.startswith((*_EFFORT, *_PLACE, "model.pretrained"))
    }
