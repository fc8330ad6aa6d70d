from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from samples import line, quick_keys, writer_folders

from datamodules import LabelledWindowDataModule, PageImageDataModule, StrokeWindowDataModule, crop_pool
from datamodules.crop_pool import CropPool, RotatingPool
from datamodules.page_images import two_views
from experiments.config import SHIPPED, load_config
from experiments.inputs import load_inputs
from experiments.training import training_setup
from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import Sample
from scribal.evaluation.items import first_points
from scribal.methods.registry import entry_for
from scribal.methods.sherlock.encoder import PageEncoder
from scribal.pages.patches import ink_points

CPU = torch.device("cpu")


def on_rank(data, rank=0, device=CPU, module=None):
    strategy = SimpleNamespace(root_device=device)
    data.trainer = SimpleNamespace(global_rank=rank, world_size=2, strategy=strategy, lightning_module=module)
    return data


def pen_corpus(*writers_and_lengths):
    inks = {str(number): first_points(line(0), length) for number, (_, length) in enumerate(writers_and_lengths)}
    samples = [Sample(str(number), writer, split="train") for number, (writer, _) in enumerate(writers_and_lengths)]
    return Corpus(Path(), samples, read=lambda sample: inks[sample.path])


def test_windows_and_masks_follow_the_step_and_the_rank():
    data = StrokeWindowDataModule(pen_corpus(("a", 400)), batch_size=12, views=3)
    (first, masks), again, later = data.batch("train"), data.batch("train"), data.batch("train", step=1)
    elsewhere = on_rank(data, 1).batch("train")
    assert torch.equal(first, again[0]) and torch.equal(masks, again[1])
    assert not any(torch.equal(first, other[0]) or torch.equal(masks, other[1]) for other in (later, elsewhere))
    assert torch.equal(first[:4], first[8:]) and not torch.equal(masks[:4], masks[8:])


def test_without_a_trainer_a_loader_gives_one_pass_of_real_batches_and_then_new_ones():
    loader = StrokeWindowDataModule(pen_corpus(("a", 400)), batch_size=31, shift=4, views=3).train_dataloader()
    first, second = list(loader), list(loader)
    assert len(first) == len(loader) == 3 * 93 // 31 and first[0][0].shape == (31, 32, 2)
    assert len({windows.sum().item() for windows, _ in first + second}) == 2 * len(loader)


def test_labels_are_drawn_equally_often_whatever_their_ink():
    data = LabelledWindowDataModule(pen_corpus(("a", 40), ("b", 400), ("b", 400)), batch_size=2000)
    assert abs(data.batch("train")[1].float().mean() - 0.5) < 0.05


def test_no_page_is_its_own_negative_on_any_rank():
    data = PageImageDataModule(writer_folders("w", "page", sheets=5), patches=3)
    data.use_model(PageEncoder(patch_size=16))
    batches = [on_rank(data, rank).batch("train") for rank in range(2)]
    assert [views.shape for views, _ in batches] == [(8, 3, 16, 16)] * 2  # 9 training pages
    assert len(torch.cat([documents for _, documents in batches]).unique()) == 8
    data.trainer = None
    assert all(0.05 < views.mean() < 0.5 for views, _ in islice(data.train_dataloader(), 2))


def numbered_pages(count, files=1):
    return {number: [10 * number + file for file in range(files)] for number in range(count)}


def flat_frame(number):
    return np.full((40, 40), number, np.uint8)


def corners(frame):
    return ink_points(frame, 16)


def test_views_come_from_two_files_or_two_sides_of_one():
    pool = CropPool(numbered_pages(8, files=3), flat_frame, corners)
    first, second = two_views(pool, torch.arange(4), patches=3, size=16).flatten(2)
    assert (first == first[:, :1]).all() and (first != second).all() and torch.equal(first // 10, second // 10)

    rule = np.zeros((17, 200), np.uint8)
    rule[8], rule[0] = 255, np.arange(200)  # each patch's corner tells where it was cut
    pool = CropPool(numbered_pages(2), lambda _: rule, corners)
    for one, other in two_views(pool, torch.arange(2), patches=8, size=16)[..., 0, 0].transpose(0, 1):
        assert one.max() <= other.min() or other.max() <= one.min()


def test_a_corpus_too_large_for_the_device_is_shown_in_turns(monkeypatch):
    monkeypatch.setattr(crop_pool, "MOST_BYTES", 60_000)
    pools, fresh = (RotatingPool(numbered_pages(20), flat_frame, corners) for _ in range(2))
    turns = [pools.at(turn * crop_pool.STEPS_PER_POOL, 4, CPU) for turn in range(40)]
    assert len(torch.cat([pool.labels for pool in turns]).unique()) == 20
    assert all(4 <= len(pool) < 8 for pool in turns)
    assert torch.equal(pools.at(999, 4, CPU).values, fresh.at(999, 4, CPU).values)


def step_on(device, name, *keys):
    own = [f"data.path={writer_folders('w', 'page', sheets=1)}"] if entry_for(name).kind == "page" else []
    config = load_config(name, [*quick_keys(name), *own, *keys])
    setup = training_setup(config, load_inputs(config), None)
    module, data = setup.module, on_rank(setup.data, device=torch.device(device), module=setup.module)
    module.use_settings(module.settings_from(data))
    module.to(device)
    return lambda: module.compute_loss(data.draw("train", data.device))["loss"].backward()


@pytest.mark.parametrize(
    "command",
    [
        "posm_pretrain",
        "posm_writer",
        "sherlock_pretrain model.rescale=false model.queue=16",
        "pen_embedding",
        "page_embedding",
    ],
)
def test_a_step_reads_nothing_back_from_its_device(command, monkeypatch):
    """Tensors on the meta device have no values, so anything that would wait for a GPU raises."""
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    step_on("meta", *command.split())()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("name", [name for name in SHIPPED if load_config(name).trainer])
def test_a_step_never_waits_for_the_gpu(name):
    step = step_on("cuda", name)
    step()  # moves the data and compiles the kernels
    torch.cuda.set_sync_debug_mode("error")
    try:
        step()
    finally:
        torch.cuda.set_sync_debug_mode("default")
