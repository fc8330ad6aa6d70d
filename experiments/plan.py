"""What a recipe hands over."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from lightning import Callback

from datamodules.seeded import SeededDataModule
from experiments.finding import model_keys
from experiments.inputs import Inputs
from experiments.outcome import Outcome
from experiments.schema import Config
from lightning_modules.base import Objective
from scribal.methods.network import NetworkMethod


@dataclass(frozen=True)
class TrainingSetup[Model: NetworkMethod]:
    """The arguments of `Trainer.fit`. The run adds the callbacks that every experiment has."""

    module: Objective[Model]
    data: SeededDataModule
    callbacks: Sequence[Callback] = ()
    assess: Callable[[Model], Outcome] = lambda _: Outcome()  # the recipe's own figures of the exported model


def module_arguments(config: Config, inputs: Inputs) -> dict[str, Any]:
    """The `model.*` and `optimizer.*` keys, which the LightningModules take under the same names."""
    pretrained = inputs.pretrained.model if inputs.pretrained else None
    return model_keys(config) | asdict(config.optimizer) | {"pretrained": pretrained}
