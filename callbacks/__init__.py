"""Lightning callbacks. They work with any Trainer, on the modules of `lightning_modules`."""

from callbacks.best import BestValidation
from callbacks.ema import EMA
from callbacks.energy_figure import EnergyFigure
from callbacks.figures import ReconstructionFigure
from callbacks.tsne import TSNE

__all__ = ["EMA", "TSNE", "BestValidation", "EnergyFigure", "ReconstructionFigure"]
