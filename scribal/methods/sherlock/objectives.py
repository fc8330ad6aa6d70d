"""Self-supervised objectives by name: SherlockNet's, the four that it is compared with, and other packages'."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points

from torch import Tensor

from scribal.errors import ScribalError
from scribal.methods.sherlock.losses import barlow_twins, byol, info_nce
from scribal.methods.sherlock.presets import LOSS_PLUGINS, check_objective

PairLoss = Callable[[Tensor, Tensor], Tensor]  # two (documents, dimensions) whose rows are the same documents -> ()


@dataclass(frozen=True)
class Terms:
    """An objective as a weighted sum of two losses. A term with no weight is not computed."""

    online: PairLoss  # between the online branch's two views
    momentum: PairLoss  # between the online branch's prediction and the momentum branch's other view
    online_weight: float = 0.0
    momentum_weight: float = 0.0


def objective_terms(name: str, temperature: float, online_weight: float, momentum_weight: float) -> Terms:
    """The weights are those of `sherlock`; each other objective has one term."""
    check_objective(name)
    contrast = partial(info_nce, temperature=temperature)
    built_in = {
        "sherlock": Terms(contrast, contrast, online_weight, momentum_weight),
        "simclr": Terms(contrast, contrast, online_weight=1),
        "barlow_twins": Terms(barlow_twins, contrast, online_weight=1),
        "moco": Terms(contrast, contrast, momentum_weight=1),
        "byol": Terms(contrast, byol, momentum_weight=1),
    }
    return built_in.get(name) or _installed_terms(name)


def _installed_terms(name: str) -> Terms:
    """The entry point names a `PairLoss`, a class whose instances are one, or whole `Terms`."""
    entry = entry_points(group=LOSS_PLUGINS)[name]
    try:
        found = entry.load()
    except (ImportError, AttributeError) as error:
        raise ScribalError(f"Cannot load the loss '{name}' from {entry.value} ({error}). Install it again.") from error
    if isinstance(found, Terms):
        return found
    loss = found() if isinstance(found, type) else found
    return Terms(loss, loss, online_weight=1)
