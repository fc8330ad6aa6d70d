"""Starting from an earlier model."""

from pathlib import Path
from typing import Any, cast

from scribal.errors import ScribalError
from scribal.methods.base import Method
from scribal.methods.sherlock.classifier import PageClassifier
from scribal.methods.sherlock.encoder import PageEncoder
from scribal.recognition.bundle import load_bundle

Pretrained = str | Path | Method | None  # a bundle or a run's folder, or its model


def open_pretrained[Model: Method](pretrained: Pretrained, *accepted: type[Model]) -> Model | None:
    if pretrained is None:
        return None
    model = pretrained if isinstance(pretrained, Method) else load_bundle(pretrained).model
    if not isinstance(model, accepted):
        raise ScribalError(
            f"model.pretrained is another method's model, {model.name}. Give a bundle of this method, or unset it."
        )
    return model


def pretrained_encoder(pretrained: Pretrained) -> PageEncoder | None:
    """SherlockNet's encoder, from a model of either stage."""
    model: Method | None = open_pretrained(pretrained, PageEncoder, PageClassifier)
    return model.encoder if isinstance(model, PageClassifier) else cast(PageEncoder | None, model)


def inherited(pretrained: Method | None, **wanted: Any) -> dict[str, Any]:
    """The settings that must agree with the pretrained model's, which also stand in for those that are None."""
    settings = {name: value for name, value in wanted.items() if value is not None}
    if pretrained is None:
        return settings
    for name in wanted:
        theirs = pretrained.settings.get(name)
        if settings.setdefault(name, theirs) != theirs:
            raise ScribalError(f"model.{name} is {settings[name]}, but the pretrained model's is {theirs}. Use that.")
    return settings
