import copy
import math
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import torch
from lightning import Callback
from samples import metrics, page, quick_keys, run, write, writer_folders
from scipy.spatial.distance import cosine

from callbacks.ema import EMA
from experiments.config import load_config
from experiments.inputs import load_inputs
from experiments.recipes.sherlock import pretrain
from experiments.trainer import build_trainer
from lightning_modules import SherlockContrast
from scribal.corpora.document import Document
from scribal.errors import ScribalError
from scribal.methods.base import FINDER
from scribal.methods.sherlock.encoder import PageEncoder
from scribal.methods.sherlock.losses import info_nce
from scribal.methods.sherlock.presets import BACKBONES, OBJECTIVES
from scribal.methods.sherlock.sizing import page_scale, typical_size
from scribal.pages.rescans import stained
from scribal.pages.scale import rescaled
from scribal.recognition.bundle import load_bundle

TINY_LOSS = """
import torch

class Gap(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = torch.nn.Parameter(torch.ones(()))

    def forward(self, first, second):
        return (self.scale * first - second).square().mean()
"""


class Snapshots(Callback):
    def __init__(self):
        self.states = []

    def on_train_start(self, trainer, module):
        self.states.append(copy.deepcopy(module.state_dict()))

    def on_train_batch_start(self, trainer, module, batch, batch_idx):
        if trainer.fit_loop.total_batch_idx:  # only now have all callbacks, EMA among them, seen the last batch end
            self.on_train_start(trainer, module)

    def on_train_end(self, trainer, module):
        self.on_train_start(trainer, module)


def train(*keys):
    """The parameters and buffers before training and after each batch."""
    own = [f"data.path={writer_folders('w', 'page', sheets=1)}", "model.rescale=false"]
    config = load_config("sherlock_pretrain", [*quick_keys("sherlock_pretrain"), *own, *keys])
    setup, snapshots = pretrain(config, load_inputs(config), None), Snapshots()
    trainer = build_trainer(config.trainer | {"limit_val_batches": 0}, [snapshots])
    trainer.fit(setup.module, datamodule=setup.data)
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
        pytest.param("model.backbone=test_vit", marks=pytest.mark.slow),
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
    assert moved(states, "model.backbone") == moved(states, "heads") == [True, True, False] * 2  # buffers too


def test_the_momentum_branch_moves_once_per_optimiser_step():
    states = train("trainer.accumulate_grad_batches=3", "trainer.max_steps=2", "model.momentum=0.6")
    assert moved(states, "momentum_heads.patch.0") == [False, False, True] * 2
    for step, momentum in enumerate((0.6, 0.8)):
        before, after = states[3 * step], states[3 * step + 3]
        expected = momentum * before["momentum_heads.patch.0.weight"] + (1 - momentum) * after["heads.patch.0.weight"]
        torch.testing.assert_close(after["momentum_heads.patch.0.weight"], expected)
    assert EMA(0.6).momentum(2, 2) == 1


def test_the_loss_stays_at_chance_on_pure_noise():
    """Weights that were tuned on the scored pairs would find them, though the views have nothing in common."""
    torch.manual_seed(0)
    module, pages = SherlockContrast(matching={"boost": 1.0}), 64
    features, energy = torch.randn(2 * pages, 16, 512), torch.ones(2 * pages, 16, 4, 4)
    weights = module.patch_weights(energy, features)
    assert weights.std() > 0.01  # it has matched
    other_partners = torch.cat([features[:pages], torch.randn(pages, 16, 512)])
    torch.testing.assert_close(module.patch_weights(energy, other_partners)[:pages], weights[:pages])
    first, second = module.heads(features, weights).chunk(2)
    assert info_nce(first, second, 0.2) > math.log(pages)


def test_the_fixed_cleaning_and_the_learnt_operator_go_separately():
    sheet = stained(page(0))
    whole, no_operator, no_cleaning, neither = (
        PageEncoder(energy_operator=operator, cleaning=cleaning)
        for operator, cleaning in ((True, None), (False, True), (True, False), (False, None))
    )
    assert np.array_equal(whole.frame(sheet), no_operator.frame(sheet)) and no_operator.operator is None
    assert np.array_equal(no_cleaning.frame(sheet), neither.frame(sheet)) and no_cleaning.operator is not None
    assert not np.array_equal(whole.frame(sheet), neither.frame(sheet))


@pytest.mark.parametrize("factor", [0.5, 2 / 3, 2])
def test_a_model_that_knows_its_size_of_writing_resizes_pages_to_it(factor):
    sheet = rescaled(page(0, lines=4), 2)
    knowing = PageEncoder(scale=0.5, writing_size=typical_size([sheet]) / 2)
    assert knowing.prepare(rescaled(sheet, factor)).shape == pytest.approx(knowing.prepare(sheet).shape, rel=0.12)
    assert len(PageEncoder(scale=0.5).prepare(rescaled(sheet, factor))) == pytest.approx(len(sheet) * factor / 2, abs=1)


def test_a_mere_word_or_a_blank_keeps_the_corpus_scale():
    sheet = page(0)
    wanted = 1.2 * typical_size([sheet])
    assert page_scale(sheet, wanted, usual=1) == pytest.approx(1.2)
    assert page_scale(sheet[: len(sheet) // 2, 40:160], wanted, usual=1) == 1
    assert page_scale(np.full((50, 50), 255, np.uint8), wanted, usual=0.7) == 0.7


def test_an_installed_package_adds_a_loss(monkeypatch):
    write("site/tiny_loss-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny-loss\nVersion: 1.0\n")
    write("site/tiny_loss-1.0.dist-info/entry_points.txt", "[scribal.losses]\ngap = tiny_loss:Gap\nlost = nowhere:f\n")
    write("site/tiny_loss.py", TINY_LOSS)
    monkeypatch.syspath_prepend("site")
    states = train("model.objective=gap")
    assert all(moved(states, "model.backbone")) and all(moved(states, "losses"))
    with pytest.raises(ScribalError, match="Did you mean 'gap'"):
        train("model.objective=gaps")
    with pytest.raises(ScribalError, match="Cannot load the loss 'lost'"):
        train("model.objective=lost")


@pytest.mark.parametrize(
    ("name", "complaint"),
    [("resnet81", "Did you mean"), ("hf-hub:someone/model", "has no model"), ("inception_v3", "cannot read")],
)
def test_a_backbone_that_cannot_serve_is_refused(name, complaint):
    with pytest.raises(ScribalError, match=complaint):
        PageEncoder(name)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "key"),
    [("sherlock_pretrain", "backbone.layer1.0.conv1.weight"), ("page_embedding", "maps.network.layer1.0.conv1.weight")],
)
def test_hub_weights_are_the_start_and_the_bundle_needs_no_hub(name, key, monkeypatch):
    """A stand-in for the download, since tests use no network."""
    import timm

    published = timm.create_model("resnet18").state_dict()
    monkeypatch.setattr("timm.models._builder.load_state_dict_from_hf", lambda *_, **__: copy.copy(published))
    writer_folders("w", "page", writers="ab", sheets=2)
    keys = ["model.backbone=timm/resnet18.a1_in1k", "model.hub_weights=true", "optimizer.learning_rate=1e-9"]
    folder = run(name, "data.path=w", *keys)
    monkeypatch.delattr("timm.models._builder.load_state_dict_from_hf")
    (ours,) = [value for own, value in load_bundle(folder).model.state_dict().items() if own.endswith(key)]
    torch.testing.assert_close(ours, published["layer1.0.conv1.weight"])


@pytest.mark.slow
def test_fine_tuning_names_writers_and_leaves_the_backbone_alone():
    pretrained = run("sherlock_pretrain", "trainer.max_steps=20", "data.batch_size=24")
    keys = ["model.patches=768", "data.labelled_documents=2", "evaluation.damage=[0.3]", "evaluation.splits=[test]"]
    folder = run("sherlock_finetune", f"model.pretrained={pretrained}", *keys)
    assert metrics(folder)["test/document/top1"] > 0.8  # chance is 1 in 6
    assert all(metrics(folder)[f"{split}/document/top1"] > 0.4 for split in ("test_plain", "test_damage30"))
    torch.testing.assert_close(
        load_bundle(folder).model.encoder.state_dict(), load_bundle(pretrained).model.state_dict()
    )
    assert Path(folder, "figures/energy.png").exists()
    with pytest.raises(ScribalError, match="needs a pen model"):
        run("posm_writer", f"model.pretrained={pretrained}")


@pytest.mark.slow
def test_the_filter_for_forged_labels_can_be_turned_off():
    writer_folders("w", "page", sheets=6)
    write("w/anna/0.png", page(1, sheet=9))
    for filtering in (True, False):
        folder = run("sherlock_finetune", "data.path=w", f"data.forgery_filter={filtering}", "evaluation.splits=[]")
        assert ("not learnt from" in (folder / "report.html").read_text()) == filtering


@pytest.mark.slow
def test_a_spliced_damaged_and_forged_corpus_runs():
    writer_folders("w", "page")
    keys = ["data.fha=splice", "data.damage=0.1", "data.forgery=0.2", "model.pooling=mean", "model.whitening=false"]
    report = (run("sherlock_finetune", "data.path=w", *keys) / "report.html").read_text()
    assert all(phrase in report for phrase in ("were spliced", "damaged on purpose", "similar hand&#39;s (2)"))


@pytest.mark.parametrize("name", ["hinge", pytest.param("sherlock_finetune", marks=pytest.mark.slow)])
def test_a_model_that_finds_the_handwriting_keeps_doing_so(name):
    writer_folders("w", "page", writers="ab", sheets=2)
    keys = ["data.path=w", "evaluation.splits=[]"]
    if name == "sherlock_finetune":  # a codebook and whitening from two pages would make much of a shift by one pixel
        keys += ["model.patches=1024", "model.pooling=mean", "model.whitening=false"]
    plain, finding = (load_bundle(run(name, *keys, f"model.find_handwriting={own}")).model for own in ("null", True))
    assert (plain.finder, finding.finder) == (0, FINDER)
    sheet = page(0, lines=4)
    upright, turned = finding.embed([[sheet], [np.rot90(sheet)]])
    assert cosine(upright, turned) < cosine(*plain.embed([[sheet], [np.rot90(sheet)]])) / 2


def test_the_default_method_cannot_be_told_not_to_find_the_handwriting():
    with pytest.raises(ScribalError, match="cannot be false"):
        run("default_page", f"data.path={writer_folders('w', 'page', sheets=2)}", "model.find_handwriting=false")
