"""The network baselines. All draw the same labelled crops, and differ in their objective."""

from dataclasses import asdict

from callbacks import TSNE
from callbacks.figures import Publish
from datamodules import PenPieceDataModule, WordCropDataModule
from experiments.finding import model_keys
from experiments.inputs import Inputs
from experiments.plan import TrainingSetup
from experiments.schema.crop_networks import CropConfig, FrozenConfig
from lightning_modules import baselines

_OBJECTIVES = {
    "writerinet": baselines.FrozenFeatureClassification,
    "swis": baselines.SWISClassification,
    "surds": baselines.SURDSTriplets,
    "siamese_owi": baselines.SiameseTriplets,
    "cae_svm": baselines.CropAutoencoding,
}


def train(config: CropConfig, inputs: Inputs, publish: Publish) -> TrainingSetup:
    options = model_keys(config) | asdict(config.optimizer)
    if isinstance(config, FrozenConfig) and config.model.hub_weights is None:
        options["hub_weights"] = bool(config.data.path)
    module = _OBJECTIVES.get(config.experiment, baselines.CropClassification)(method=config.experiment, **options)
    data_type = PenPieceDataModule if config.kind == "pen" else WordCropDataModule
    data = data_type(inputs.corpus, config.data.batch_size, config.data.crops_per_writer, config.seed)
    return TrainingSetup(module, data, [TSNE(config.run.figures_every, publish)])
