"""Pictures of pen windows."""

import numpy as np

from scribal.evaluation.reconstruction import Reconstructions
from scribal.reports.figure import Figure, canvas, png


def reconstruction_figure(examples: Reconstructions) -> Figure:
    """Like POSM's Figure 10. A model of one feature is drawn against the point number."""
    figure, panels = canvas(2, len(examples.original) // 2, 9, 3.6)
    for panel, *tensors in zip(panels, examples.original, examples.redrawn, examples.hidden, strict=True):
        original, redrawn, hidden = (tensor.numpy() for tensor in tensors)
        if original.shape[1] == 1:
            original, redrawn = (np.column_stack([np.linspace(0, 1, len(v)), v]) for v in (original, redrawn))
        panel.plot(*original[:, :2].T, "-", color="0.7", linewidth=3, label="written")
        panel.plot(*original[hidden.any(1), :2].T, "o", color="tab:red", markersize=4, label="masked")
        panel.plot(*redrawn[:, :2].T, ".-", color="tab:blue", linewidth=1, markersize=3, label="redrawn")
        panel.set(xticks=[], yticks=[], xlim=(-0.1, 1.1), ylim=(1.1, -0.1), aspect="equal")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    caption = "Windows scaled to the unit square, and the model's redrawing of each from its masked copy."
    return Figure("reconstruction", caption, png(figure))
