"""`hybrid_strokes`: a classifier of short runs, from scratch."""

from dataclasses import asdict

from callbacks import TSNE
from callbacks.figures import Publish
from datamodules.pen_runs import PenRunDataModule
from experiments.inputs import Inputs
from experiments.plan import TrainingSetup
from experiments.schema.hybrid_strokes import HybridStrokesConfig
from lightning_modules.hybrid_strokes import HybridStrokeClassification
from scribal.methods.hybrid_strokes import HybridStrokes


def train(config: HybridStrokesConfig, inputs: Inputs, publish: Publish) -> TrainingSetup[HybridStrokes]:
    module = HybridStrokeClassification(**asdict(config.model), **asdict(config.optimizer))
    data = PenRunDataModule(inputs.corpus, config.data.batch_size, config.seed)
    return TrainingSetup(module, data, [TSNE(config.run.figures_every, publish)])
