"""Figures of the model as it trains."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from lightning import Callback, Trainer

from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import evenly
from scribal.evaluation.reconstruction import reconstruct
from scribal.files import replacing
from scribal.methods.base import Method
from scribal.methods.modes import in_eval_mode
from scribal.methods.posm.masking import Masking
from scribal.methods.posm.networks import Reconstructor
from scribal.reports.figure import Figure
from scribal.reports.pen_figures import reconstruction_figure

Publish = Callable[[Figure, int], None]  # is given the step too
_WINDOWS_SHOWN = 12


class PeriodicFigure[Model: Method](Callback):
    """Draws the module's model on the DataModule's corpus, on rank 0, every `every` optimiser steps.

    Figures go to `publish`, or else into `figures/` under the Trainer's root folder.
    """

    def __init__(self, every: int = 1000, publish: Publish | None = None) -> None:
        self.every, self.publish = every, publish
        self._last_step = 0

    def draw(self, model: Model, corpus: Corpus) -> Figure:
        raise NotImplementedError

    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        step = trainer.global_step
        if not trainer.is_global_zero or step % self.every or step == self._last_step:
            return
        self._last_step = step
        with in_eval_mode(module):
            figure = self.draw(module.model, module.data.corpus)
        if self.publish:
            self.publish(figure, step)
        else:
            with replacing(Path(trainer.default_root_dir, "figures", f"{figure.name}-{step}.png")) as draft:
                draft.write_bytes(figure.png)


class ReconstructionFigure(PeriodicFigure[Reconstructor]):
    """The same masked windows each time, as in POSM's Figure 10."""

    def __init__(self, every: int = 1000, publish: Publish | None = None, masking: Masking | None = None) -> None:
        super().__init__(every, publish)
        self.masking = masking or Masking()

    def draw(self, model: Reconstructor, corpus: Corpus) -> Figure:
        files = evenly(corpus.split("val") or corpus.split("train"), _WINDOWS_SHOWN)
        windows = model.windows(([model.prepare(corpus.read(file))] for file in files), shift=1)
        return reconstruction_figure(reconstruct(model, windows, self.masking, _WINDOWS_SHOWN))
