"""SherlockNet: contrastive pretraining, then a linear layer on the frozen backbone."""

from dataclasses import asdict
from itertools import compress

import numpy as np
import torch

from callbacks.ema import EMA
from callbacks.energy_figure import EnergyFigure
from callbacks.tsne import TSNE
from datamodules.page_images import LabelledVectors, PageViews
from experiments.inputs import Inputs
from experiments.outcome import Outcome
from experiments.plan import Plan, Publish, inherited
from experiments.schema.sherlock import SherlockFinetuneConfig, SherlockPretrainConfig
from experiments.trainer import check_trainer
from lightning_modules.base import Optimiser
from lightning_modules.contrast import Contrast, objective_terms
from lightning_modules.linear_probe import LinearProbe
from scribal.corpora.corpus import derived_arrays
from scribal.corpora.manifest import Note, documents
from scribal.corpora.opening import corpus_scale
from scribal.encoding.layers import WHITENING_RANK
from scribal.errors import ScribalError
from scribal.evaluation.label_check import likely_forgeries
from scribal.methods.sherlock.classifier import PageClassifier
from scribal.methods.sherlock.encoder import PageEncoder
from scribal.methods.sherlock.fitting import PARTS, fit_heads
from scribal.methods.sherlock.matching import AdaptiveMatching
from scribal.pages.backbones import build_backbone

_PATCHES_SHOWN = 32


def pretrain(config: SherlockPretrainConfig, inputs: Inputs, publish: Publish) -> Plan:
    wanted, data, corpus = config.model, config.data, inputs.corpus
    by_split = {split: list(documents(corpus.split(split)).values()) for split in ("train", "val")}
    if len(by_split["train"]) < 2:
        raise ScribalError("Pretraining tells pages apart, so it needs at least two training documents.")
    model = _encoder(config, inputs)
    if wanted.hub_weights and not inputs.pretrained:
        model.backbone = build_backbone(wanted.backbone, wanted.patch_size, hub_weights=True)[0]
    matching = {name: value for name, value in asdict(config.matching).items() if name != "enabled"}
    objective = Contrast(
        model,
        Optimiser(**asdict(config.optimizer)),
        objective_terms(wanted.objective, wanted.temperature, wanted.online_weight, wanted.momentum_weight),
        AdaptiveMatching(**matching) if config.matching.enabled else None,
        wanted.temperature, wanted.operator_every, wanted.fidelity,
    )  # fmt: skip
    variant = f"frames {model.scale} {wanted.patch_size} {wanted.energy_operator}"
    frames = derived_arrays(
        corpus, corpus.split("train", "val"), lambda page: model.frame(model.prepare(page)), variant
    )
    views = PageViews(
        by_split, frames, wanted.patch_size, data.patches, asdict(config.augment), data.batch_size, config.seed
    )

    every = config.run.figures_every
    callbacks = [
        EMA(wanted.momentum),
        EnergyFigure(corpus, data.patches, objective, publish, every),
        TSNE(corpus, publish, every),
    ]
    return Plan(objective, views, callbacks)


def finetune(config: SherlockFinetuneConfig, inputs: Inputs, publish: Publish) -> Plan:
    wanted, corpus = config.model, inputs.corpus
    train = documents(corpus.split("train"))
    writers, owners = np.unique([files[0].writer for files in train.values()], return_inverse=True)
    suspect = likely_forgeries(corpus, list(train.values()))
    suspects = tuple(compress(train, suspect))
    encoder, labels = _encoder(config, inputs), torch.from_numpy(owners[~suspect])
    rank = min(WHITENING_RANK, (1 + PARTS) * len(train)) if wanted.whitening else 0
    model = PageClassifier(writers.tolist(), wanted.patches, wanted.pooling, rank, **encoder.settings)
    model.encoder.load_state_dict(encoder.state_dict())
    model.to(check_trainer(config.trainer).strategy.root_device)
    vectors = fit_heads(model, list(compress(train.values(), ~suspect)), labels, corpus.read).flatten(0, 1)

    def evaluate(trained: PageClassifier) -> Outcome:
        outcome = Outcome()
        if suspects:
            outcome.notes.append(Note("Training documents that look like another writer's, not learnt from", suspects))
        return outcome

    every = config.run.figures_every
    return Plan(
        LinearProbe(model, Optimiser(**asdict(config.optimizer))),
        LabelledVectors(vectors, labels.repeat_interleave(1 + PARTS), config.data.batch_size, config.seed),
        [EnergyFigure(corpus, _PATCHES_SHOWN, None, publish, every), TSNE(corpus, publish, every)],
        evaluate,
    )


def _encoder(config: SherlockPretrainConfig | SherlockFinetuneConfig, inputs: Inputs) -> PageEncoder:
    shape = inherited(config.model, inputs.pretrained, ("backbone", "patch_size", "energy_operator"))
    encoder = PageEncoder(**shape, scale=config.data.scale or corpus_scale(inputs.corpus, config.stroke_pixels))
    if inputs.pretrained:
        source = inputs.pretrained.model
        assert isinstance(source, PageEncoder | PageClassifier)
        encoder.load_state_dict((source.encoder if isinstance(source, PageClassifier) else source).state_dict())
    return encoder
