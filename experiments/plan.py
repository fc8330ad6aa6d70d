"""What a recipe hands over, and what comes of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lightning import Callback

from datamodules.seeded import SeededDataModule
from experiments.outcome import Outcome
from lightning_modules.base import Objective
from scribal.errors import ScribalError
from scribal.recognition.bundle import Bundle
from scribal.reports.figure import Figure

Publish = Callable[[Figure, int], None]


@dataclass(frozen=True)
class Plan:
    objective: Objective
    data: SeededDataModule
    callbacks: Sequence[Callback]
    evaluate: Callable[[Any], Outcome] = lambda _: Outcome()  # the recipe's own figures of the exported model
    finish: Callable[[], None] = lambda: None  # what is left to fit once the last step is taken


def inherited(wanted: Any, pretrained: Bundle | None, names: Sequence[str]) -> dict[str, Any]:
    """The `model.*` keys that must agree with the pretrained model, which also supplies those left unset."""
    settings = {name: value for name in names if (value := getattr(wanted, name)) is not None}
    if pretrained is None:
        return settings
    for name in names:
        if name not in pretrained.model.settings:
            raise ScribalError("model.pretrained is another method's model. Give a bundle of this method, or unset it.")
        theirs = pretrained.model.settings[name]
        if settings.setdefault(name, theirs) != theirs:
            raise ScribalError(f"model.{name} is {settings[name]}, but the pretrained model's is {theirs}. Use that.")
    return settings
