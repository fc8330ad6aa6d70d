"""A page, its energy map and its patch weights."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from callbacks.figures import PeriodicFigure
from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import documents
from scribal.methods.sherlock.matching import energy_weights
from scribal.pages.patches import cut, ink_points
from scribal.reports.figure import Figure
from scribal.reports.page_figures import energy_figure

_RIVALS = 15  # other pages in the batch that the weights are matched against


class EnergyFigure(PeriodicFigure):
    """The weights are the `objective`'s `patch_weights`; without one, energy alone counts."""

    def __init__(
        self, corpus: Corpus, patches: int, objective: Any,
        publish: Callable[[Figure, int], None], every: int,
    ) -> None:  # fmt: skip
        super().__init__(publish, every)
        self.corpus, self.patches, self.objective = corpus, patches, objective

    @torch.no_grad()
    def draw(self, model: Any) -> Figure:
        model = getattr(model, "encoder", model)
        chosen = list(documents(self.corpus.split("train")).values())[: 1 + _RIVALS]
        pages = [model.prepare(self.corpus.read(files[0])) for files in chosen]
        size, rng = model.patch_size, np.random.default_rng(0)
        frames, device = [model.frame(page) for page in pages], next(model.parameters()).device
        corners = [rng.choice(ink_points(frame, size), (2, self.patches)) for frame in frames]
        views = np.stack([cut(frame, points, size) for frame, points in zip(frames, corners, strict=True)], axis=1)
        energy = model.energy(torch.from_numpy(views).to(device).flatten(0, 1) / 255)
        weights = energy_weights(energy)
        if self.objective:
            weights = self.objective.eval().to(device).patch_weights(energy, model(energy))
        first = np.full(self.patches, 1 / self.patches) if weights is None else weights[0].cpu().numpy()
        whole = model.energy(torch.from_numpy(frames[0]).to(device) / 255).cpu().numpy()
        return energy_figure(pages[0], whole, corners[0][0], size, first)
