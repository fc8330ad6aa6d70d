"""POSM: pretraining by reconstruction, then a classifier on the first layers."""

from dataclasses import asdict

import torch

from callbacks.figures import ReconstructionFigure
from callbacks.tsne import TSNE
from datamodules.stroke_windows import LabelledWindows, MaskedWindows
from experiments.inputs import Inputs
from experiments.plan import Plan, Publish, inherited
from experiments.schema.posm import PosmFinetuneConfig, PosmPretrainConfig
from lightning_modules.base import Optimiser
from lightning_modules.classification import Classification
from lightning_modules.reconstruction import Reconstruction
from scribal.corpora.checks import reference_split
from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import documents
from scribal.errors import ScribalError
from scribal.methods.posm.masking import Masking
from scribal.methods.posm.networks import Classifier, Reconstructor, WindowNetwork
from scribal.methods.posm.windows import Windows
from scribal.methods.registry import entry_for


def pretrain(config: PosmPretrainConfig, inputs: Inputs, publish: Publish) -> Plan:
    data, corpus = config.data, inputs.corpus
    model = Reconstructor(config.model.encoder, config.model.window)
    if inputs.pretrained:
        if inputs.pretrained.model.settings != model.settings:
            raise ScribalError(f"model.pretrained must be a posm_pretrain bundle with the settings {model.settings}.")
        model.load_state(inputs.pretrained.model.state())
        model.train()
    masking = Masking(data.mask_fraction, data.mask_probability)
    windows = {split: _windows(model, corpus, split, data.shift) for split in ("train", "val") if corpus.split(split)}

    every, shown = config.run.figures_every, "val" if "val" in windows else "train"
    return Plan(
        Reconstruction(model, Optimiser(**asdict(config.optimizer))),
        MaskedWindows(windows, masking, data.views, data.batch_size, config.seed),
        [
            ReconstructionFigure(_windows(model, corpus, shown, data.shift), masking, publish, every),
            TSNE(corpus, publish, every),
        ],
    )


def finetune(config: PosmFinetuneConfig, inputs: Inputs, publish: Publish) -> Plan:
    data, corpus, task = config.data, inputs.corpus, config.task
    labels = sorted({getattr(sample, task) for sample in corpus.split("train")})
    model = _classifier(config, inputs, labels)
    validates = corpus.split("val") and reference_split(corpus, "val") == "train"
    splits = ("train", "val") if validates else ("train",)
    column = {label: index for index, label in enumerate(labels)}
    targets = {
        split: torch.tensor([column[getattr(files[0], task)] for files in documents(corpus.split(split)).values()])
        for split in splits
    }
    windows = {split: _windows(model, corpus, split, data.s_train) for split in splits}
    return Plan(
        Classification(model, Optimiser(**asdict(config.optimizer)), config.model.label_smoothing),
        LabelledWindows(windows, targets, data.batch_size, config.seed),
        [TSNE(corpus, publish, config.run.figures_every)],
    )


def _classifier(config: PosmFinetuneConfig, inputs: Inputs, labels: list[str]) -> Classifier:
    wanted, source = config.model, inputs.pretrained.model if inputs.pretrained else None
    shape = inherited(wanted, inputs.pretrained, ("encoder", "window"))
    assert source is None or isinstance(source, WindowNetwork)
    if source and wanted.n_layers > len(source.encoder):
        raise ScribalError(f"model.n_layers is {wanted.n_layers}, but the bundle has {len(source.encoder)} layers.")
    classifier = entry_for(config.experiment).load()
    assert issubclass(classifier, Classifier)
    model = classifier(
        labels, wanted.classifier, n_layers=wanted.n_layers, head_width=wanted.head_width,
        shift=config.data.s_test, voting=wanted.voting, **shape,
    )  # fmt: skip
    if source:
        model.start_from(source, wanted.trainable)
    return model


def _windows(model: WindowNetwork, corpus: Corpus, split: str, shift: int) -> Windows:
    return model.windows(([model.prepare(corpus.read(f)) for f in files] for files in corpus.documents(split)), shift)
