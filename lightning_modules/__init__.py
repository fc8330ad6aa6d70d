"""LightningModules, one for each training objective. Their defaults are those of the shipped experiments."""

from lightning_modules.base import Objective
from lightning_modules.classification import POSMClassification
from lightning_modules.contrast import SherlockContrast
from lightning_modules.embedding import PageCosFace, PenCosFace
from lightning_modules.linear_probe import SherlockLinearProbe
from lightning_modules.reconstruction import POSMReconstruction

__all__ = [
    "Objective",
    "POSMClassification",
    "POSMReconstruction",
    "PageCosFace",
    "PenCosFace",
    "SherlockContrast",
    "SherlockLinearProbe",
]
