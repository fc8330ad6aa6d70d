from types import SimpleNamespace

import numpy as np
import torch
from samples import line

from datamodules.page_images import PageViews
from datamodules.stroke_windows import LabelledWindows, MaskedWindows
from scribal.pen.masking import Masking
from scribal.pen.windows import Windows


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


def test_no_page_is_its_own_negative_on_any_rank():
    data = PageViews(
        {"train": [[n] for n in range(9)]}, lambda n: np.full((40, 40), n, np.uint8), 16, 3, {}, 64, seed=0
    )
    ranks = [(batch(data, rank=rank)[:, 0, 0, 0] * 255).round().view(2, -1) for rank in range(2)]
    first_views, second_views = torch.cat(ranks, 1).tolist()
    assert first_views == second_views and len(set(first_views)) == 8
