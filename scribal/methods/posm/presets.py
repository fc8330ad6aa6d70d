"""POSM's networks by their names in the paper: Table 1's pretrained models and Table 2's classifiers."""

from dataclasses import dataclass

from scribal.errors import ScribalError, suggest

FEATURES = ("x", "y", "t", "dx", "dy", "dt")
ENCODERS = ("agg.x.y", "full.x.y", "full.x.y.t", "full.x.y.dt")
UNITS = 32  # in each direction of each pretrained layer


@dataclass(frozen=True)
class EncoderPreset:
    name: str
    full_state: bool
    features: tuple[str, ...]
    layers: int


def encoder_preset(name: str) -> EncoderPreset:
    """Table 1's names, extended to any features: `full` or `agg`, then the features, such as `full.dx.dy.dt`."""
    standard = name.replace("Δ", "d").replace(" ", "").lower()
    block, *features = standard.split(".")
    if block not in ("full", "agg") or not features or len(set(features) & set(FEATURES)) < len(features):
        raise ScribalError(
            f"'{name}' is not 'full' or 'agg' followed by some of {', '.join(FEATURES)}. {suggest(name, ENCODERS)}"
        )
    return EncoderPreset(standard, block == "full", tuple(features), layers=3 if block == "full" else 2)


@dataclass(frozen=True)
class ClassifierPreset:
    windows: int  # 1: the Exclusive pipeline; more: the Inclusive one
    cell: str | None  # of the optional BLSTM layer
    units: int
    dropout: float
    full_state: bool
    width: int  # of the hidden dense layers
    dense: tuple[str | float, ...]  # "linear", "relu" (dense layers), "norm", or a dropout rate


CLASSIFIERS = {
    "Inc20.agg20.FC_1": ClassifierPreset(20, "tanh", 20, 0.1, False, 20, ("linear", "norm", 0.2)),
    "Inc20.agg20.FC_2": ClassifierPreset(20, "tanh", 20, 0.0, False, 20, ("linear", "norm")),
    "Inc15.agg15.FC": ClassifierPreset(15, "tanh", 15, 0.1, False, 15, ("linear", 0.25)),
    "Inc20.full20.FC": ClassifierPreset(20, "tanh", 20, 0.1, True, 20, ("linear", "norm", 0.2)),
    "Inc20.FC": ClassifierPreset(20, None, 0, 0.0, True, 20, ("relu", "relu")),
    "Exc.agg32.FC": ClassifierPreset(1, "tanh", 32, 0.0, False, 32, ("relu",)),
    "Exc.full32.FC": ClassifierPreset(1, "relu", 32, 0.1, True, 222, ("norm", "relu")),
    "Exc.full16.FC": ClassifierPreset(1, "relu", 16, 0.0, True, 222, ("norm", "relu")),
}

# Table 3's "Trainable": which of the pretrained layers are fine-tuned.
TRAINABLE = {"none": slice(0), "first": slice(0, 1), "second": slice(1, 2), "third": slice(2, 3), "all": slice(None)}
VOTING = ("probability", "log_probability")
