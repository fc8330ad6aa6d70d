"""Our best recipe for each kind: a network learns to tell writers apart by crops, then the back end is fitted."""

from callbacks import TSNE
from callbacks.figures import Publish
from datamodules import PageCropDataModule, PenCropDataModule
from experiments.inputs import Inputs
from experiments.plan import TrainingSetup, module_arguments
from experiments.schema.embedding import EmbeddingConfig
from lightning_modules import PageCosFace, PenCosFace


def train(config: EmbeddingConfig, inputs: Inputs, publish: Publish) -> TrainingSetup:
    module_type = PenCosFace if config.kind == "pen" else PageCosFace
    data_type = PenCropDataModule if config.kind == "pen" else PageCropDataModule
    module = module_type(**module_arguments(config, inputs))
    data = data_type(
        inputs.corpus,
        batch_size=config.data.batch_size,
        augment=config.data.augment,
        labels=config.data.labels,
        seed=config.seed,
    )
    return TrainingSetup(module, data, [TSNE(config.run.figures_every, publish)])
