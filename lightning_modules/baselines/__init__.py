"""The objectives of the network baselines. Each trains on a `WordCropDataModule` or a `PenPieceDataModule`."""

from lightning_modules.baselines.autoencoding import CropAutoencoding
from lightning_modules.baselines.classification import CropClassification, FrozenFeatureClassification
from lightning_modules.baselines.surds import SURDSTriplets
from lightning_modules.baselines.swis import SWISClassification
from lightning_modules.baselines.triplets import SiameseTriplets

__all__ = [
    "CropAutoencoding",
    "CropClassification",
    "FrozenFeatureClassification",
    "SURDSTriplets",
    "SWISClassification",
    "SiameseTriplets",
]
