import copy
from itertools import pairwise
from pathlib import Path

import pytest
import torch
from lightning import Callback
from samples import metrics, quick_keys, run, writer_folders

from callbacks.ema import EMA
from experiments.config import load_config
from experiments.inputs import load_inputs
from experiments.recipes.sherlock import pretrain
from experiments.trainer import build_trainer
from scribal.corpora.document import Document
from scribal.errors import ScribalError
from scribal.methods.sherlock.presets import BACKBONES, OBJECTIVES
from scribal.recognition.bundle import load_bundle


class Snapshots(Callback):
    def __init__(self):
        self.states = []

    def on_train_start(self, trainer, module):
        self.states.append(copy.deepcopy(dict(module.named_parameters())))

    def on_train_batch_end(self, trainer, module, *_):
        self.on_train_start(trainer, module)


def train(*keys):
    """The parameters before training and after each batch."""
    config = load_config("sherlock_pretrain", [*quick_keys("sherlock_pretrain"), *keys])
    plan, snapshots = pretrain(config, load_inputs(config), None), Snapshots()
    build_trainer(config.trainer, [*plan.callbacks, snapshots], validates=False).fit(
        plan.objective, datamodule=plan.data
    )
    return snapshots.states


def moved(states, prefix):
    names = [name for name in states[0] if name.startswith(prefix)]
    return [any(not torch.equal(a[n], b[n]) for n in names) for a, b in pairwise(states)]


@pytest.mark.parametrize(
    "keys",
    [
        *(f"model.objective={name}" for name in OBJECTIVES),
        "model.momentum_weight=0",
        "matching.enabled=false",
        "model.energy_operator=false",
    ],
)
def test_every_objective_and_ablation_trains(keys):
    states = train(keys)
    assert all(moved(states, "model.backbone")) and all(value.isfinite().all() for value in states[-1].values())
    has_momentum = not any(word in keys for word in ("simclr", "barlow", "momentum_weight"))
    assert any(name.startswith("momentum") for name in states[0]) == has_momentum


@pytest.mark.slow
@pytest.mark.parametrize("backbone", BACKBONES)
def test_every_backbone_trains_and_is_exported(backbone):
    writer_folders("w", "page", writers="ab", sheets=1)
    folder = run(
        "sherlock_pretrain", "data.path=w", f"model.backbone={backbone}", "trainer.max_steps=2", "data.patches=2"
    )
    model = load_bundle(folder).model
    features = model.patch_features(Document([model.read("w/a/0.png")]), 5).values
    assert features.shape == (5, model.features) and features.std(0).max() > 0
    (folder / "last.ckpt").unlink()  # hundreds of megabytes


def test_the_operator_and_the_network_take_turns():
    states = train("model.operator_every=3", "trainer.max_steps=6")
    assert moved(states, "model.operator") == [False, False, True] * 2
    assert moved(states, "model.backbone") == moved(states, "heads") == [True, True, False] * 2


def test_the_momentum_branch_moves_once_per_optimiser_step():
    states = train("trainer.accumulate_grad_batches=3", "trainer.max_steps=2", "model.momentum=0.6")
    assert moved(states, "momentum") == [False, False, True] * 2
    for step, momentum in enumerate((0.6, 0.8)):
        before, after = states[3 * step], states[3 * step + 3]
        expected = momentum * before["momentum_heads.patch.0.weight"] + (1 - momentum) * after["heads.patch.0.weight"]
        torch.testing.assert_close(after["momentum_heads.patch.0.weight"], expected)
    assert EMA(0.6).momentum(2, 2) == 1


@pytest.mark.slow
def test_fine_tuning_names_writers_and_leaves_the_backbone_alone():
    pretrained = run("sherlock_pretrain", "trainer.max_steps=20", "data.batch_size=24")
    keys = ["model.patches=256", "data.labelled_documents=1", "evaluation.damage=[0.3]", "evaluation.splits=[test]"]
    folder = run("sherlock_finetune", f"model.pretrained={pretrained}", *keys)
    assert metrics(folder)["test/document/top1"] > 0.8  # chance is 1 in 6
    assert all(metrics(folder)[f"{split}/document/top1"] > 0.4 for split in ("test_plain", "test_damage30"))
    torch.testing.assert_close(
        load_bundle(folder).model.encoder.state_dict(), load_bundle(pretrained).model.state_dict()
    )
    assert Path(folder, "figures/energy.png").exists()
    with pytest.raises(ScribalError, match="needs a pen model"):
        run("posm_writer", f"model.pretrained={pretrained}")


def test_a_spliced_damaged_and_forged_corpus_runs():
    writer_folders("w", "page")
    keys = ["data.fha=splice", "data.damage=0.1", "data.forgery=0.2", "model.pooling=mean", "model.whitening=false"]
    report = (run("sherlock_finetune", "data.path=w", *keys) / "report.html").read_text()
    assert all(phrase in report for phrase in ("were spliced", "damaged on purpose", "similar hand&#39;s (2)"))
