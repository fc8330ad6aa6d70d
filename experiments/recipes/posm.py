"""POSM: pretraining by reconstruction, then a classifier on the first layers."""

from lightning import Callback

from callbacks import TSNE, ReconstructionFigure
from callbacks.figures import Publish
from datamodules import LabelledWindowDataModule, StrokeWindowDataModule
from experiments.inputs import Inputs
from experiments.plan import TrainingSetup, module_arguments
from experiments.schema.posm import PosmFinetuneConfig, PosmPretrainConfig
from lightning_modules import POSMClassification, POSMReconstruction
from scribal.methods.posm.networks import Classifier, Reconstructor


def pretrain(config: PosmPretrainConfig, inputs: Inputs, publish: Publish) -> TrainingSetup[Reconstructor]:
    module = POSMReconstruction(**module_arguments(config, inputs))
    data = StrokeWindowDataModule(
        inputs.corpus,
        batch_size=config.data.batch_size,
        shift=config.data.shift,
        views=config.data.views,
        mask_fraction=config.data.mask_fraction,
        mask_probability=config.data.mask_probability,
        seed=config.seed,
    )
    every = config.run.figures_every
    callbacks: list[Callback] = [ReconstructionFigure(every, publish, data.masking), TSNE(every, publish)]
    return TrainingSetup(module, data, callbacks)


def finetune(config: PosmFinetuneConfig, inputs: Inputs, publish: Publish) -> TrainingSetup[Classifier]:
    module = POSMClassification(**module_arguments(config, inputs), shift=config.data.s_test)
    data = LabelledWindowDataModule(
        inputs.corpus, config.task, batch_size=config.data.batch_size, shift=config.data.s_train, seed=config.seed
    )
    return TrainingSetup(module, data, [TSNE(config.run.figures_every, publish)])
