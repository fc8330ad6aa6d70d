from contextlib import nullcontext
from pkgutil import resolve_name
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from samples import line, quick_keys

from datamodules import shelves
from datamodules.page_images import PageViews
from datamodules.stroke_windows import LabelledWindows, MaskedWindows
from experiments.config import SHIPPED, load_config
from experiments.inputs import load_inputs
from scribal.methods.posm.masking import Masking
from scribal.methods.posm.windows import Windows
from scribal.methods.registry import entry_for


def batch(data, step=0, rank=0):
    data.trainer = SimpleNamespace(
        training=True, global_step=step, global_rank=rank, world_size=2, accumulate_grad_batches=1
    )
    return data.transfer_batch_to_device(0, torch.device("cpu"), 0)


def windows(*lengths):
    return {"train": Windows([[line(0).points()[:length]] for length in lengths], ["x", "y"], 32, 1)}


def test_windows_and_masks_follow_the_step_and_the_rank():
    data = MaskedWindows(windows(400), Masking(), views=3, batch_size=12, seed=0)
    (first, masks), again, later, elsewhere = batch(data), batch(data), batch(data, step=1), batch(data, rank=1)
    assert torch.equal(first, again[0]) and torch.equal(masks, again[1])
    assert not any(torch.equal(first, other[0]) or torch.equal(masks, other[1]) for other in (later, elsewhere))
    assert torch.equal(first[:4], first[8:]) and not torch.equal(masks[:4], masks[8:])


def test_labels_are_drawn_equally_often_whatever_their_ink():
    _, labels = batch(LabelledWindows(windows(40, 400, 400), {"train": torch.tensor([0, 1, 1])}, 2000, seed=0))
    assert abs(labels.float().mean() - 0.5) < 0.05


def numbered_pages(count, files=1):
    return [[10 * number + file for file in range(files)] for number in range(count)]


def flat_frame(number):
    return np.full((40, 40), number, np.uint8)


def test_no_page_is_its_own_negative_on_any_rank():
    data = PageViews({"train": numbered_pages(9)}, flat_frame, 16, 3, {}, 64, seed=0)
    ranks = [(batch(data, rank=rank)[:, 0, 0, 0] * 255).round().view(2, -1) for rank in range(2)]
    first_views, second_views = torch.cat(ranks, 1).tolist()
    assert first_views == second_views and len(set(first_views)) == 8


def test_views_come_from_two_files_or_two_sides_of_one():
    data = PageViews({"train": numbered_pages(8, files=3)}, flat_frame, 16, 3, {}, 4, seed=0)
    first, second = (batch(data) * 255).round().int().view(2, 4, -1)
    assert (first == first[:, :1]).all() and (first != second).all() and torch.equal(first // 10, second // 10)

    rule = np.zeros((17, 200), np.uint8)
    rule[8], rule[0] = 255, np.arange(200)  # each patch's corner tells where it was cut
    data = PageViews({"train": [[0]] * 4}, lambda _: rule, 16, 8, {}, 2, seed=0)
    for one, other in batch(data)[..., 0, 0].view(2, 2, 8).transpose(0, 1):
        assert one.max() <= other.min() or other.max() <= one.min()


def test_a_corpus_too_large_for_the_device_is_shown_in_turns(monkeypatch):
    monkeypatch.setattr(shelves, "MOST_BYTES", 60_000)
    fresh = lambda: PageViews({"train": numbered_pages(20)}, flat_frame, 16, 1, {}, 2, seed=0)  # noqa: E731
    data, steps = fresh(), range(0, 40 * shelves.STEPS_PER_SHELF, shelves.STEPS_PER_SHELF // 2)
    assert len(torch.cat([batch(data, step) for step in steps]).unique()) == 20
    assert data.shelves["train"].at(0, 4, "cpu").values.numel() < 8 * 40 * 40
    assert torch.equal(batch(data, 999), batch(fresh(), 999))


def step_on(device, name):
    config = load_config(name, quick_keys(name))
    plan = resolve_name(entry_for(config.experiment).training.recipe)(config, load_inputs(config), None)
    objective = plan.objective.to(device)
    return lambda: objective.measure(plan.data.draw("train", torch.device(device)))["loss"].backward()


@pytest.mark.parametrize(
    "name", ["posm_pretrain", "posm_writer", "sherlock_pretrain", "pen_embedding", "page_embedding"]
)
def test_a_step_reads_nothing_back_from_its_device(name, monkeypatch):
    """Tensors on the meta device have no values, so anything that would wait for a GPU raises."""
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    step_on("meta", name)()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("name", SHIPPED)
def test_a_step_never_waits_for_the_gpu(name):
    step = step_on("cuda", name)
    step()  # moves the data and compiles the kernels
    torch.cuda.set_sync_debug_mode("error")
    try:
        step()
    finally:
        torch.cuda.set_sync_debug_mode("default")
