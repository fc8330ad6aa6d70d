"""LightningDataModules. Each takes a corpus's path, and draws every batch from the seed, the step and the rank."""

from datamodules.crops import PageCropDataModule, PenCropDataModule
from datamodules.labelled_crops import PenPieceDataModule, WordCropDataModule
from datamodules.page_images import PageImageDataModule
from datamodules.page_vectors import PageVectorDataModule
from datamodules.stroke_windows import LabelledWindowDataModule, StrokeWindowDataModule

__all__ = [
    "LabelledWindowDataModule",
    "PageCropDataModule",
    "PageImageDataModule",
    "PageVectorDataModule",
    "PenCropDataModule",
    "PenPieceDataModule",
    "StrokeWindowDataModule",
    "WordCropDataModule",
]
