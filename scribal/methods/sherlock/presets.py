"""The names that SherlockNet's parts go by in configs and bundles."""

from importlib.metadata import entry_points

from scribal.errors import ScribalError, suggest

BACKBONES = ("conv4", "resnet50", "vit", "swin")  # the paper's
OBJECTIVES = ("sherlock", "simclr", "byol", "barlow_twins", "moco")
POOLINGS = ("mean", "vlad")
LOSS_PLUGINS = "scribal.losses"  # the entry-point group in which other packages add objectives


def check_objective(name: str) -> None:
    if name in OBJECTIVES:
        return
    known = [*OBJECTIVES, *sorted(entry_points(group=LOSS_PLUGINS).names)]
    if name not in known:
        hint = suggest(name, known)
        raise ScribalError(f"model.objective cannot be '{name}'; it is one of {', '.join(known)}. {hint}")
