"""SherlockNet: contrastive pretraining, then a linear layer on the frozen backbone."""

from dataclasses import asdict

from lightning import Callback

from callbacks import TSNE, EnergyFigure
from callbacks.figures import Publish
from datamodules import PageImageDataModule, PageVectorDataModule
from experiments.inputs import Inputs
from experiments.outcome import Outcome
from experiments.plan import TrainingSetup, module_arguments
from experiments.schema.sherlock import SherlockFinetuneConfig, SherlockPretrainConfig
from lightning_modules import SherlockContrast, SherlockLinearProbe
from scribal.corpora.manifest import Note
from scribal.methods.sherlock.classifier import PageClassifier
from scribal.methods.sherlock.encoder import PageEncoder


def pretrain(config: SherlockPretrainConfig, inputs: Inputs, publish: Publish) -> TrainingSetup[PageEncoder]:
    matching = asdict(config.matching)
    module = SherlockContrast(
        **module_arguments(config, inputs),
        scale=config.data.scale,
        matching=matching if matching.pop("enabled") else False,
    )
    data = PageImageDataModule(
        inputs.corpus,
        batch_size=config.data.batch_size,
        patches=config.data.patches,
        augmentations=asdict(config.augment),
        seed=config.seed,
    )
    every = config.run.figures_every
    callbacks: list[Callback] = [
        EnergyFigure(every, publish, config.data.patches, module.patch_weights),
        TSNE(every, publish),
    ]
    return TrainingSetup(module, data, callbacks)


def finetune(config: SherlockFinetuneConfig, inputs: Inputs, publish: Publish) -> TrainingSetup[PageClassifier]:
    module = SherlockLinearProbe(**module_arguments(config, inputs), scale=config.data.scale)
    data = PageVectorDataModule(
        inputs.corpus, batch_size=config.data.batch_size, forgery_filter=config.data.forgery_filter, seed=config.seed
    )

    def name_suspects(_: PageClassifier) -> Outcome:
        note = Note("Training documents that look like another writer's, not learnt from", tuple(data.suspects))
        return Outcome(notes=[note] if data.suspects else [])

    every = config.run.figures_every
    return TrainingSetup(module, data, [EnergyFigure(every, publish), TSNE(every, publish)], name_suspects)
