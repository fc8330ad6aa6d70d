"""SherlockNet: contrastive pretraining, then a linear layer on the frozen backbone."""

import time
from dataclasses import asdict
from functools import partial
from itertools import compress
from types import SimpleNamespace

import numpy as np
import torch
from tqdm import tqdm

from callbacks.ema import EMA
from callbacks.energy_figure import EnergyFigure
from callbacks.tsne import TSNE
from datamodules.page_images import LabelledVectors, PageViews
from experiments.inputs import Inputs
from experiments.plan import Outcome, Plan, Publish, inherited
from experiments.schema.sherlock import FinetuneModel, PretrainModel, SherlockFinetuneConfig, SherlockPretrainConfig
from experiments.scoring import score_held_out
from experiments.trainer import check_trainer
from lightning_modules.base import Optimiser
from lightning_modules.contrast import Contrast, objective_terms
from lightning_modules.linear_probe import LinearProbe
from scribal.corpora.checks import SCORED
from scribal.corpora.corpus import Corpus, derived_arrays
from scribal.corpora.corruption import damaged
from scribal.corpora.manifest import Note, documents
from scribal.encoding.layers import WHITENING_RANK
from scribal.errors import ScribalError
from scribal.methods.sherlock.classifier import PageClassifier
from scribal.methods.sherlock.encoder import PageEncoder
from scribal.methods.sherlock.fitting import PARTS, fit_heads
from scribal.methods.sherlock.matching import AdaptiveMatching
from scribal.pages.backbones import build_backbone
from scribal.scoring.label_noise import likely_forgeries

_PATCHES_SHOWN = 32


def pretrain(config: SherlockPretrainConfig, inputs: Inputs, publish: Publish) -> Plan:
    wanted, data, corpus = config.model, config.data, inputs.corpus
    by_split = {split: list(documents(corpus.split(split)).values()) for split in ("train", "val")}
    if len(by_split["train"]) < 2:
        raise ScribalError("Pretraining tells pages apart, so it needs at least two training documents.")
    model = _encoder(wanted, inputs)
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
    variant = f"frames {inputs.scale} {wanted.patch_size} {wanted.energy_operator}"
    frames = derived_arrays(corpus, corpus.split("train", "val"), model.frame, variant)
    views = PageViews(
        by_split, frames, wanted.patch_size, data.patches, asdict(config.augment), data.batch_size, config.seed
    )

    every = config.run.figures_every
    callbacks = [
        EMA(wanted.momentum),
        EnergyFigure(corpus, data.patches, objective, publish, every),
        TSNE(corpus, publish, every),
    ]
    return Plan(objective, views, callbacks, partial(score_held_out, corpus=corpus, config=config))


def finetune(config: SherlockFinetuneConfig, inputs: Inputs, publish: Publish) -> Plan:
    wanted, corpus = config.model, inputs.corpus
    train = documents(corpus.split("train"))
    writers, owners = np.unique([files[0].writer for files in train.values()], return_inverse=True)
    pages = ([corpus.read(file) for file in files] for files in tqdm(train.values(), "Checking labels", delay=2))
    suspect = likely_forgeries(pages, owners)
    suspects = tuple(compress(train, suspect))
    encoder, labels = _encoder(wanted, inputs), torch.from_numpy(owners[~suspect])
    rank = min(WHITENING_RANK, (1 + PARTS) * len(train)) if wanted.whitening else 0
    model = PageClassifier(writers.tolist(), wanted.patches, wanted.pooling, rank, **encoder.settings)
    model.encoder.load_state_dict(encoder.state_dict())
    model.to(check_trainer(config.trainer).strategy.root_device)
    vectors = fit_heads(model, list(compress(train.values(), ~suspect)), labels, corpus.read).flatten(0, 1)

    def evaluate(trained: PageClassifier) -> Outcome:
        outcome = _evaluate(trained, corpus, config)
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


def _evaluate(model: PageClassifier, corpus: Corpus, config: SherlockFinetuneConfig) -> Outcome:
    outcome, in_brief = score_held_out(model, corpus, config), partial(score_held_out, config=config, in_depth=False)
    if not corpus.split("enroll"):
        plain = SimpleNamespace(kind=model.kind, labels=model.labels, scores=partial(model.scores, plain=True))
        start, files = time.perf_counter(), len(corpus.split(*config.evaluation.splits))
        outcome.metrics |= _renamed(in_brief(plain, corpus).metrics, "plain")
        outcome.metrics["files_per_second"] = files / (time.perf_counter() - start)
    for share in config.evaluation.damage:
        runs = [
            in_brief(model, damaged(corpus, share, seed, SCORED)).metrics
            for seed in range(config.evaluation.damage_seeds)
        ]
        means = {key: float(np.mean([run[key] for run in runs])) for key in runs[0]}
        outcome.metrics |= _renamed(means, f"damage{round(100 * share)}")
    return outcome


def _renamed(metrics: dict[str, float], variant: str) -> dict[str, float]:
    """`test/document/top1` -> `test_plain/document/top1`."""
    return {key.replace("/", f"_{variant}/", 1): value for key, value in metrics.items()}


def _encoder(wanted: PretrainModel | FinetuneModel, inputs: Inputs) -> PageEncoder:
    shape = inherited(wanted, inputs.pretrained, ("backbone", "patch_size", "energy_operator"))
    encoder = PageEncoder(**shape, scale=inputs.scale)
    if inputs.pretrained:
        source = inputs.pretrained.model
        encoder.load_state_dict(getattr(source, "encoder", source).state_dict())
    return encoder
