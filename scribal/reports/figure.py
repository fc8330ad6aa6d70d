"""A finished figure, and the plain plots that every run has."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure as Canvas


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    png: bytes
    private: bool = False  # shows pages or names, so it stays off W&B unless the user asks


def canvas(rows: int, columns: int, width: float, height: float) -> tuple[Canvas, Any]:
    """A figure of `width` x `height` inches and its axes, as a flat array."""
    figure = Canvas((width, height), dpi=110, layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False).ravel()


def png(figure: Canvas) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png")
    return content.getvalue()


def curves_figure(curves: Mapping[str, Sequence[tuple[int, float]]]) -> Figure:
    """`curves` maps names like `train/loss` to (step, value) pairs."""
    quantities = list(dict.fromkeys(name.partition("/")[2] for name in curves))
    figure, panels = canvas(1, len(quantities), 9, 2.8)
    for panel, quantity in zip(panels, quantities, strict=True):
        for split, style in (("train", "-"), ("val", "o-")):
            if points := curves.get(f"{split}/{quantity}"):
                panel.plot(*zip(*points, strict=True), style, markersize=3, label=split)
        panel.set(title=quantity.replace("_", " "), xlabel="step")
        if quantity.endswith("mse") or (quantity == "loss" and "masked_mse" in quantities):
            panel.set_yscale("log")
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].legend(frameon=False)
    return Figure("training", "Training, measured on single batches rather than whole documents.", png(figure))
