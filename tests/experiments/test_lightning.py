"""The modules and DataModules under a plain Trainer, as a researcher's script uses them."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from lightning import LightningModule, Trainer, seed_everything
from lightning.pytorch.callbacks import EarlyStopping, ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from processes import python
from samples import write, writer_folders

import datamodules
import lightning_modules
from callbacks import EMA, TSNE
from datamodules import LabelledWindowDataModule, PenCropDataModule, StrokeWindowDataModule
from lightning_modules import PenCosFace, POSMClassification, POSMReconstruction
from scribal.errors import ScribalError

QUIET = {"accelerator": "cpu", "enable_progress_bar": False, "enable_model_summary": False}
BARE = QUIET | {"logger": False, "enable_checkpointing": False}
WRITERS = ("Zebedee", "Quirinus", "Ottoline")


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("module_name", "data_name"),
    [
        ("POSMReconstruction", "StrokeWindowDataModule"),
        slow("POSMClassification", "LabelledWindowDataModule"),
        slow("PenCosFace", "PenCropDataModule"),
        slow("SherlockContrast", "PageImageDataModule"),
        slow("SherlockLinearProbe", "PageVectorDataModule"),
        slow("PageCosFace", "PageCropDataModule"),
    ],
)
def test_defaults_fit_validate_test_predict_and_load(module_name, data_name):
    module_type, data_type = getattr(lightning_modules, module_name), getattr(datamodules, data_name)
    path = writer_folders("w", data_type.kind, WRITERS)
    best = ModelCheckpoint(monitor="val/loss")
    callbacks = [EarlyStopping("val/top1", mode="max"), best]
    trainer = Trainer(max_epochs=2, callbacks=callbacks, logger=CSVLogger("logs"), **QUIET)
    module, data = module_type(), data_type(str(path))
    trainer.fit(module, data)
    assert trainer.global_step == 2 * len(data.train_dataloader()) > 0

    with Path(trainer.log_dir, "metrics.csv").open() as file:
        logged = {name for row in csv.DictReader(file) for name, value in row.items() if value}
    assert {"train/loss", "train/learning_rate", "val/loss", "val/top1"} <= logged
    hyperparameters = Path(trainer.log_dir, "hparams.yaml").read_text()
    assert "learning_rate" in hyperparameters and "Zebedee" not in hyperparameters

    loaded, fresh = module_type.load_from_checkpoint(best.best_model_path, weights_only=True), data_type(path)
    assert loaded.model.settings == module.model.settings
    other = Trainer(**BARE)
    assert other.validate(loaded, fresh)[0]["val/loss"] == pytest.approx(best.best_model_score.item(), rel=1e-3)
    (tested,) = other.test(loaded, fresh)
    assert tested["test/loss"] > 0 and 0 <= tested["test/top1"] <= 1
    (predicted,) = other.predict(loaded, fresh)
    assert len(predicted["documents"]) == 3
    np.testing.assert_allclose(np.linalg.norm(predicted["vectors"], axis=1), 1, atol=1e-3)
    if module.model.labels:
        assert set(predicted["predicted"]) <= set(WRITERS)
        assert module.model.scores([[module.model.read(next(path.glob("*/0.*")))]]).std() > 0  # straight after fit


@pytest.mark.slow
def test_the_scripts_in_the_docs_run():
    writer_folders("corpora/iam-ondb"), writer_folders("corpora/iam", "page")
    page = Path(__file__).parents[2].joinpath("docs/lightning.md").read_text()
    first, second = re.findall(r"```python\n(.*?)```", page, re.DOTALL)[:2]
    python(write("script.py", first + second))
    assert len(list(Path("logs").glob("*/*/checkpoints/*.ckpt"))) == 2 and Path("posm/spec.json").exists()


@pytest.mark.parametrize("saved_at", [3, 4])  # within an epoch, and at its end
def test_a_checkpoint_at_any_step_resumes_exactly(saved_at):
    path = writer_folders("w", sheets=1)

    def fit(checkpoint=None):
        seed_everything(0)
        module, every_step = (
            POSMReconstruction(),
            ModelCheckpoint("saved", "{step}", save_top_k=-1, every_n_train_steps=1),
        )
        options = {"limit_train_batches": 4, "accumulate_grad_batches": 2, "logger": False}
        trainer = Trainer(max_epochs=3, callbacks=[every_step], **options, **QUIET)
        trainer.fit(module, StrokeWindowDataModule(path, batch_size=8), ckpt_path=checkpoint)
        assert trainer.global_step == 6
        return module.state_dict()

    torch.testing.assert_close(fit(), fit(f"saved/step={saved_at}.ckpt"), atol=0, rtol=0)


def test_batches_suit_whichever_model_is_trained():
    data = StrokeWindowDataModule(writer_folders("w"), batch_size=8)
    for module, shape in ((POSMReconstruction(), (32, 2)), (POSMReconstruction("agg.dx.dy.dt", 12), (12, 3))):
        Trainer(fast_dev_run=True, **BARE).fit(module, data)
        assert data.batch("train")[0].shape[1:] == shape and module.model.settings["interval"] > 0
    with pytest.raises(ScribalError, match="no batches for posm_pretrain"):
        Trainer(fast_dev_run=True, **BARE).fit(POSMReconstruction(), PenCropDataModule("w"))


def test_a_module_of_ones_own_trains_on_our_batches_and_ours_on_any_loader():
    class Own(LightningModule):
        def __init__(self):
            super().__init__()
            self.model = torch.nn.Linear(2, 2)

        def training_step(self, batch):
            windows, hidden = batch
            return (self.model(windows * ~hidden) - windows).square().mean()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    loader = torch.utils.data.DataLoader([(torch.rand(32, 2), torch.rand(32, 2) < 0.3)] * 8, 4)
    for module, data in ((Own(), StrokeWindowDataModule(writer_folders("w"))), (POSMReconstruction(), loader)):
        trainer = Trainer(max_steps=2, **BARE)
        trainer.fit(module, data)
        assert trainer.global_step == 2
    with pytest.raises(ScribalError, match="needs a corpus"):
        Trainer(max_steps=2, **BARE).fit(POSMClassification(), loader)


def test_unseen_writers_validate_by_retrieval():
    writer_folders("w", writers="abcd", sheets=2)
    rows = [f"w/{w}/{n}.inkml,{w},{'train' if w in 'ab' else 'val'}\n" for w in "abcd" for n in range(2)]
    data = LabelledWindowDataModule(write("m.csv", "path,writer,split\n" + "".join(rows)), batch_size=8)
    trainer = Trainer(max_epochs=1, limit_train_batches=2, **BARE)
    trainer.fit(POSMClassification(head_width=8), data)
    assert "val/loss" not in trainer.callback_metrics and 1 / 3 <= trainer.callback_metrics["val/map"] <= 1


def test_an_embedder_from_a_checkpoint_refuses_to_score_before_it_is_fitted():
    data, saver = PenCropDataModule(writer_folders("w", sheets=1), batch_size=8), ModelCheckpoint("saved")
    trainer = Trainer(max_steps=2, callbacks=[saver, TSNE(every=2)], logger=False, **QUIET)
    trainer.fit(PenCosFace(width=0.25), data)
    model = PenCosFace.load_from_checkpoint(saver.best_model_path).model
    with pytest.raises(ScribalError, match="not fitted"):
        model.scores([[model.read("w/anna/0.inkml")]])
    assert Path("figures/tsne-2.png").exists()


def test_ema_on_a_module_without_a_momentum_branch_is_refused():
    with pytest.raises(ScribalError, match="momentum_pairs"):
        Trainer(max_steps=1, callbacks=[EMA()], **BARE).fit(
            POSMReconstruction(), StrokeWindowDataModule(writer_folders("w"))
        )
