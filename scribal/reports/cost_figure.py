"""Accuracy against cost, for a leaderboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator

from scribal.reports.figure import Figure, canvas, png

_LABEL_GAP = 0.03  # of a panel's height


@dataclass(frozen=True)
class Contender:
    name: str
    accuracy: float  # in %
    interval: tuple[float, float]
    training_seconds: float
    files_per_second: float


def cost_figure(contenders: Sequence[Contender], measure: str, second: str) -> Figure:
    """Two panels, for training and for use. `second` is what the costs are counted in."""
    figure, (training, use) = canvas(1, 2, 12, 6)
    training.set_xscale("symlog", linthresh=1)  # many methods need no training at all
    use.set_xscale("log")
    training.set(xlabel=f"{second}s to train", ylabel=f"{measure}, %")
    use.set(xlabel=f"{second}s for 1,000 files")
    _draw(training, contenders, [own.training_seconds for own in contenders])
    _draw(use, contenders, [1000 / own.files_per_second for own in contenders])
    training.set_xlim(-0.2, max(10, training.get_xlim()[1]))
    for panel in (training, use):
        panel.xaxis.set_major_formatter("{x:,g}")
    use.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    use.minorticks_off()
    return Figure("cost", "Accuracy against cost. The line joins the methods that no cheaper one beats.", png(figure))


def _draw(panel: Any, contenders: Sequence[Contender], costs: Sequence[float]) -> None:
    accuracies = np.array([own.accuracy for own in contenders])
    panel.vlines(costs, [own.interval[0] for own in contenders], [own.interval[1] for own in contenders], "0.75")
    panel.plot(costs, accuracies, "o", markersize=4)
    order = np.argsort(costs)
    panel.step(np.array(costs)[order], np.maximum.accumulate(accuracies[order]), ":", where="post", color="0.4")
    panel.margins(x=0.15)
    panel.spines[["top", "right"]].set_visible(False)

    # Each name stands clear of the one above it, so near ties stay legible.
    bottom, top = panel.get_ylim()
    height = np.inf
    for row in np.argsort(-accuracies):
        height = min((accuracies[row] - bottom) / (top - bottom), height - _LABEL_GAP)
        panel.annotate(
            contenders[row].name[:40],
            (costs[row], accuracies[row]),
            (12, height),
            textcoords=("offset points", "axes fraction"),
            va="center",
            fontsize=8,
            parse_math=False,
            arrowprops={"arrowstyle": "-", "color": "0.8", "relpos": (0, 0.5)},
        )
