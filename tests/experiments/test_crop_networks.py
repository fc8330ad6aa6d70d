"""The network baselines as Lightning modules and as experiments."""

import pytest
import torch
from lightning import Trainer
from samples import metrics, run, writer_folders

from datamodules import WordCropDataModule
from experiments.config import load_config
from lightning_modules.baselines import CropAutoencoding, SURDSTriplets, SWISClassification
from scribal.errors import ScribalError
from scribal.methods.registry import entries
from scribal.recognition.bundle import load_bundle

NAMES = [name for name, entry in entries().items() if "crop_networks" in entry.implementation]
QUIET = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False, "accelerator": "cpu"}


@pytest.fixture
def data():
    return WordCropDataModule(writer_folders("pages", "page", sheets=2), batch_size=8)


@pytest.mark.parametrize(
    ("module_type", "first", "second"),
    [(SWISClassification, "projection", "model.head"), (SURDSTriplets, "decoder", "model.projector")],
)
def test_the_pretext_stage_gives_way_and_every_parameter_always_has_a_gradient(data, module_type, first, second):
    learning = []

    class Watched(module_type):
        def on_after_backward(self):
            assert all(weight.grad is not None for weight in self.parameters())  # as DDP needs
            parts = [name for name in (first, second) if next(self.get_submodule(name).parameters()).grad.any()]
            learning.append(parts)

    trainer = Trainer(max_steps=4, limit_val_batches=0, enable_checkpointing=False, **QUIET)
    trainer.fit(Watched(width=0.1, pretext=0.5), data)
    assert learning == [[first], [first], [second], [second]]


def test_a_checkpoint_from_before_the_svms_fits_them_when_it_is_used(data):
    module, trainer = CropAutoencoding(width=0.2), Trainer(max_steps=2, default_root_dir="run", **QUIET)
    trainer.fit(module, data)
    loaded = CropAutoencoding.load_from_checkpoint(trainer.checkpoint_callback.best_model_path)
    assert not loaded.head_fitted
    (predictions,) = Trainer(**QUIET).predict(loaded, data)
    assert set(predictions["predicted"]) <= {"anna", "ben", "cleo"} and module.model.head.coefficients.any()
    torch.testing.assert_close(loaded.model.head.coefficients, module.model.head.coefficients)


def test_triplets_need_two_crops_of_a_writer():
    with pytest.raises(ScribalError, match="crops_per_writer"):
        load_config("surds", ["data.crops_per_writer=1"])


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_each_runs_to_a_report(name):
    corpus = writer_folders("corpus", entries()[name].kind, writers="ab", sheets=3)
    folder = run(name, f"data.path={corpus}", "evaluation.splits=[test]")
    assert "test/document/top1" in metrics(folder) and (folder / "report.html").exists()
    assert load_bundle(folder).model.name == name


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gr_rnn", "deepwriterid"])
def test_it_learns_synthetic_writers(name):
    folder = run(name, "trainer.max_steps=80", "data.batch_size=32", "model.most_crops=48", "evaluation.splits=[test]")
    assert metrics(folder)["test/document/top1"] >= 0.6  # of six writers
