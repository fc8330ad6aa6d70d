"""`sherlock_pretrain`, beside MoCo as lightly's users write it: the same backbone and patches, a page at a time.

MoCo runs twice: with our augmentation, and bare. It has no energy operator and no adaptive matching.
"""

import copy
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from importlib.util import find_spec

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset, RandomSampler

from benchmarks.timing import DEVICE, Bench, rates_row
from experiments.config import load_config
from experiments.inputs import load_inputs
from experiments.schema.sherlock import SherlockPretrainConfig
from scribal.corpora.manifest import evenly
from scribal.methods.sherlock.augment import augment
from scribal.methods.sherlock.encoder import PageEncoder, run_backbone
from scribal.pages.backbones import Conv4
from scribal.pages.patches import cut, ink_points

PAGES, PATCHES, SIZE = 48, 16, 32  # in a batch, in a view, and pixels


def pretraining(bench: Bench) -> Iterator[str]:
    if not find_spec("lightly"):
        yield "sherlock_pretrain: not run, as lightly is not installed"
        return
    config = load_config("sherlock_pretrain", bench.data_keys("page"))
    assert isinstance(config, SherlockPretrainConfig)
    corpus = load_inputs(config).corpus
    encoder = PageEncoder(**PageEncoder.scale_settings(corpus))
    frames = [encoder.frame(corpus.read(sample)) for sample in evenly(corpus.split("train"), PAGES)]
    peers = {
        name: 2 * PATCHES * PAGES / bench.seconds(_moco_step(Bags(frames, strengths)), 12)
        for name, strengths in (("lightly's MoCo", asdict(config.augment)), ("the same with no augmentation", {}))
    }
    ours = bench.training_rate("sherlock_pretrain", "page", PAGES, 100 * PAGES)
    name = f"sherlock_pretrain{bench.label('page')}, patches"
    yield rates_row(name, 2 * PATCHES * ours, peers)


class Bags(Dataset[Tensor]):
    """The pages are already cleaned and in memory, with their outlines found."""

    def __init__(self, frames: list[np.ndarray], strengths: Mapping[str, float]) -> None:
        self.strengths = strengths
        self.frames, self.points = frames, [ink_points(frame, SIZE) for frame in frames]

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: int) -> Tensor:
        corners = self.points[index][torch.randint(len(self.points[index]), (2, PATCHES)).numpy()]
        views = torch.from_numpy(cut(self.frames[index], corners, SIZE)) / 255
        return augment(views, self.strengths) if self.strengths else views


def _plain_conv4() -> nn.Module:
    """With PyTorch's own convolutions throughout."""
    network = Conv4()
    for index, layer in enumerate(network.blocks):
        if isinstance(layer, nn.Conv2d):
            network.blocks[index] = nn.Conv2d(layer.in_channels, layer.out_channels, 3, layer.stride[0], 1, bias=False)
    return network


def _moco_step(bags: Bags) -> Callable[[], None]:
    from lightly.loss import NTXentLoss
    from lightly.models.modules import MoCoProjectionHead
    from lightly.models.utils import update_momentum

    online = nn.ModuleList([_plain_conv4(), MoCoProjectionHead(512, 512, 128)]).to(DEVICE)
    momentum, criterion = copy.deepcopy(online).requires_grad_(False), NTXentLoss(0.2, (4096, 128)).to(DEVICE)
    optimizer = torch.optim.AdamW(online.parameters(), fused=True)
    batches = iter(DataLoader(bags, PAGES, sampler=RandomSampler(bags, True, 10**6)))

    def step() -> None:
        views = next(batches).to(DEVICE).unbind(1)
        update_momentum(online, momentum, 0.99)
        queries, keys = ([head(run_backbone(body, v).mean(1)) for v in views] for body, head in (online, momentum))
        optimizer.zero_grad()
        (criterion(queries[0], keys[1]) + criterion(queries[1], keys[0])).backward()
        optimizer.step()

    return step
