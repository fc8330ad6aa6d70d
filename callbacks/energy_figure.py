"""A page, its energy map and its patch weights."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from callbacks.figures import PeriodicFigure, Publish
from scribal.corpora.corpus import Corpus
from scribal.methods.sherlock.classifier import PageClassifier
from scribal.methods.sherlock.encoder import PageEncoder
from scribal.methods.sherlock.matching import energy_weights
from scribal.pages.patches import cut, ink_points
from scribal.reports.figure import Figure
from scribal.reports.page_figures import energy_figure

Weigh = Callable[[Tensor, Tensor], Tensor | None]  # as `SherlockContrast.patch_weights`
_RIVALS = 15  # other pages in the batch that the weights are matched against


class EnergyFigure(PeriodicFigure[PageEncoder | PageClassifier]):
    """The weights of `patches` patches come from `weigh`; without it, energy alone counts."""

    def __init__(
        self, every: int = 1000, publish: Publish | None = None, patches: int = 32, weigh: Weigh | None = None
    ) -> None:
        super().__init__(every, publish)
        self.patches, self.weigh = patches, weigh

    @torch.no_grad()
    def draw(self, model: PageEncoder | PageClassifier, corpus: Corpus) -> Figure:
        encoder = model.encoder if isinstance(model, PageClassifier) else model
        size, rng = encoder.patch_size, np.random.default_rng(0)
        scans = [corpus.read(files[0]) for files in corpus.documents("train")[: 1 + _RIVALS * bool(self.weigh)]]
        frames = [encoder.frame(scan) for scan in scans]
        corners = [rng.choice(ink_points(frame, size), (2, self.patches)) for frame in frames]
        views = np.stack([cut(frame, points, size) for frame, points in zip(frames, corners, strict=True)], axis=1)
        energy = encoder.energy(encoder.tensor(views).flatten(0, 1) / 255)
        weights = self.weigh(energy, encoder(energy)) if self.weigh else energy_weights(energy)
        shown = np.full(self.patches, 1 / self.patches) if weights is None else weights[0].cpu().numpy()
        whole = encoder.energy(encoder.tensor(frames[0]) / 255).cpu().numpy()
        return energy_figure(encoder.prepare(scans[0]), whole, corners[0][0], size, shown)
