"""Pictures of pages. They show people's handwriting, so they are private."""

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle

from scribal.reports.figure import Figure, canvas, png


def energy_figure(page: np.ndarray, energy: np.ndarray, corners: np.ndarray, size: int, weights: np.ndarray) -> Figure:
    """`corners` (patches, 2) are the rows and columns of the weighted patches in `energy`."""
    wide = page.shape[1] > 2 * len(page)
    figure, panels = canvas(*((3, 1) if wide else (1, 3)), 9, 7 if wide else 3.6)
    panels[0].imshow(page, cmap="gray", vmin=0, vmax=255)
    panels[1].imshow(energy, cmap="magma", vmin=0, vmax=1)
    panels[2].imshow(energy, cmap="gray_r", vmin=0, vmax=2)
    colours = ScalarMappable(Normalize(0, max(2, weights.max() * len(weights))), colormaps["viridis"])
    for (row, column), weight in zip(corners, weights * len(weights), strict=True):
        style = {"color": colours.to_rgba(weight), "alpha": 0.75} if weight else {"color": "tab:red", "fill": False}
        panels[2].add_patch(Rectangle((column, row), size, size, **style))  # type: ignore[arg-type]
    figure.colorbar(colours, ax=panels[2], shrink=0.7)
    for panel, title in zip(panels, ("page", "energy", "patch weights"), strict=True):
        panel.set(title=title, xticks=[], yticks=[])
    caption = "A training page, its energy map, and the weights of one view's patches: 1 is uniform, red is pruned."
    return Figure("energy", caption, png(figure), private=True)
