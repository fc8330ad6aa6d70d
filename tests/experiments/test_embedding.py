from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import line, metrics, page, run, write, writer_folders

from lightning_modules.muon import MuonAdamW
from scribal.errors import ScribalError
from scribal.evaluation.items import first_points
from scribal.evaluation.stress import STRESSES
from scribal.formats.ink import Ink
from scribal.methods.embedding.page import PageEmbedder
from scribal.methods.embedding.page_crops import PageCrops, typical_sizes
from scribal.methods.embedding.pen import PenEmbedder
from scribal.methods.embedding.pen_crops import PenCrops
from scribal.pages.scale import rescaled
from scribal.pen.timing import typical_interval
from scribal.recognition.bundle import load_bundle

KINDS = ["pen", "page"]


def curves(folder):
    return torch.load(folder / "last.ckpt")["callbacks"]["History"]["curves"]


def held_out_crop_accuracy(folder):
    return curves(folder)["val/accuracy"][-1][1]


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_it_learns_its_writers_and_reports_in_depth(kind):
    keys = ["trainer.max_steps=60", "data.batch_size=32", "evaluation.stress_documents=2", "evaluation.splits=[test]"]
    folder = run(f"{kind}_embedding", *keys)
    figures, report = metrics(folder), (folder / "report.html").read_text()
    assert figures["train/loss"] < 2.5 and figures["test/file/top1"] > 0.9 and figures["test/document/map"] > 0.9
    # The hand-crafted streams and the whitening tell synthetic writers apart even with a random network.
    assert held_out_crop_accuracy(folder) > 0.5  # chance is 1 in 6
    for name in ("top1", "top5", "map", "eer"):
        assert figures[f"test/file/{name}_low"] <= figures[f"test/file/{name}"] <= figures[f"test/file/{name}_high"]
    assert all(f"test/stress/{name}/top1" in figures and name.replace("_", " ") in report for name in STRESSES[kind])
    assert {"det.png", "ink.png"} <= {path.name for path in (folder / "figures").iterdir()}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_it_trains_with_no_labels_at_all(kind):
    for path in sorted(writer_folders("w", kind).glob("*/*")):
        write(f"pile/{path.parent.name}-{path.name}", path.read_bytes())
    model = load_bundle(run(f"{kind}_embedding", "data.path=pile")).model
    anna, anna_again, ben = model.embed([[model.read(path)] for path in sorted(Path("pile").iterdir())[2:5]])
    assert not model.labels and anna @ anna_again > anna @ ben


@pytest.mark.slow
def test_labels_can_be_kept_from_training_and_still_score():
    folder = run("pen_embedding", "data.labels=false", "trainer.max_steps=40", "data.batch_size=32")
    assert len(torch.load(folder / "last.ckpt")["state_dict"]["centres"]) == 6 * 4  # documents, not writers
    assert metrics(folder)["test/document/top1"] > 0.8
    assert curves(folder)["train/accuracy"][-1][1] > 0.12  # chance is 1 in 24


def test_known_and_unseen_writers_are_told_apart_and_mistakes_are_shown():
    writer_folders("w", writers=["a", "b", "$c", "d"])
    splits = {"a": "train train enroll test", "b": "train train", "$c": "enroll test", "d": "enroll test"}
    rows = [f"w/{w}/{n}.inkml,{w},{split}" for w, own in splits.items() for n, split in enumerate(own.split())]
    folder = run(
        "pen_embedding",
        f"data.path={write('m.csv', chr(10).join(['path,writer,split', *rows, 'w/d/2.inkml,$c,test']))}",
    )
    assert (metrics(folder)["test_known/file/top1"], metrics(folder)["test_unseen/file/top1"]) == (1, 2 / 3)
    assert (folder / "figures/confusions.png").exists() and "2 unseen" in (folder / "report.html").read_text()


@pytest.mark.slow
def test_documents_that_cannot_be_scored_are_named():
    writer_folders("w")
    rows = "anna/0.inkml,anna,train\nben/0.inkml,ben,train\nanna/1.inkml,anna,test\ncleo/0.inkml,cleo,test\n"
    manifest = write("w/m.csv", f"path,writer,split\n{rows}")
    assert "<li>cleo/0.inkml" in (run("pen_embedding", f"data.path={manifest}") / "report.html").read_text()


@pytest.mark.slow
def test_it_goes_on_from_its_own_bundles_only():
    first = run("pen_embedding")
    second = run("pen_embedding", f"model.pretrained={first}", "optimizer.learning_rate=1e-9", "seed=1")
    torch.testing.assert_close(*(load_bundle(folder).model.network.head[1].weight for folder in (first, second)))
    with pytest.raises(ScribalError, match="another method"):
        run("posm_writer", f"model.pretrained={first}")


@pytest.mark.parametrize("backbone", ["test_resnet", "test_vit", pytest.param("swin", marks=pytest.mark.slow)])
def test_a_timm_model_can_read_the_page_crops(backbone):
    model = PageEmbedder(backbone=backbone)
    embeddings, local = model(255 * torch.rand(2, 72, 120))
    embeddings.square().sum().backward()
    assert embeddings.shape == (2, 256) and local.shape[2] == model.network.local_features
    assert all(weight.grad is not None for weight in model.network.parameters())  # as DDP requires


@given(st.floats(1e-3, 1e3))
def test_pen_crops_are_free_of_units(factor):
    plain, scaled = (
        PenCrops().inputs(torch.from_numpy(PenCrops().extract(own).crops.values))[0]
        for own in (line(0), replace(line(0), xy=factor * line(0).xy))
    )
    torch.testing.assert_close(plain, scaled, atol=0.02, rtol=0)


def test_another_rate_or_resolution_is_brought_back():
    points, sheet = line(0).points(), page(0, lines=4)
    pen, pages = PenCrops(typical_interval([points])), PageCrops()
    for name in ("half_rate", "double_rate"):
        assert len(pen.track(STRESSES["pen"][name]([line(0)])[0].points())) == pytest.approx(len(points), rel=0.1)
    assert pages.track(rescaled(sheet, 3)).shape == pytest.approx(pages.track(rescaled(sheet, 5)).shape, rel=0.1)


@pytest.mark.parametrize(
    "file",
    [
        first_points(line(0), 1),
        Ink.of(np.zeros((300, 4), np.float32)),
        np.full((1, 1), 255, np.uint8),
        page(0)[:3],
        page(0)[:, 40:45],
    ],
    ids=["dot", "at rest", "pixel", "sliver", "column"],
)
def test_next_to_no_ink_still_gives_a_vector(file):
    assert np.isfinite((PenEmbedder if isinstance(file, Ink) else PageEmbedder)().eval().embed([[file]])).all()


def test_muon_steps_as_pytorchs_own_does():
    torch.manual_seed(0)
    start, gradients = torch.randn(24, 16), torch.randn(3, 24, 16)
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    for weight, optimizer in (
        (ours, MuonAdamW([{"params": [ours], "orthogonal": True}], 0.1, weight_decay=0.2)),
        (theirs, torch.optim.Muon([theirs], 0.1, 0.2, adjust_lr_fn="match_rms_adamw")),
    ):
        for weight.grad in gradients.clone():
            optimizer.step()
    assert (ours - theirs).norm() < 0.05 * (theirs - start).norm()


def test_a_scan_unlike_the_training_ones_is_not_trusted():
    sheet = rescaled(page(0, lines=4), 1.5)
    crops = PageCrops(*typical_sizes([sheet]))
    assert crops.extract(sheet).domain_weight > 0.95 and crops.extract(rescaled(sheet, 0.6)).domain_weight < 0.2
