"""Crops of real and composed pages with their lines marked, for training the line finder."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from datamodules.seeded import SeededDataModule, sent_to
from scribal.corpora.open_sets import OpenPage, open_pages
from scribal.corpora.synthetic.hand import Hand
from scribal.corpora.synthetic.rendering import as_page
from scribal.pages.scenes.clutter import MARKS, show_through
from scribal.pages.scenes.composing import composed_page, cut_lines
from scribal.pages.scenes.scene import HAND, Scene, as_line
from scribal.pages.scenes.targets import Labelled, labelled
from scribal.pages.scenes.views import View, random_view

# How often each kind of page is drawn.
SHARES = {"copiste": 0.17, "wills": 0.14, "old-hands": 0.11, "print-mixed": 0.16, "composed": 0.42}
# Only the testator's lines are marked in a will, so the judge's notes must not count fully against handwriting.
_COMPLETENESS = {"wills": 0.35}
_LONGEST_SIDE, _COMPOSED_SIDE, _OVERLAY_SIDE = 1500, 640, 384
_VIEWS_OF_A_PAGE = 10
_VALIDATION_EVERY = 25  # of the training pages


class PageSceneDataModule(SeededDataModule[dict[str, Tensor]]):
    """`path` holds the open sets. Their held-out pages are never read."""

    def __init__(self, path: Path | str, composed: int = 1500, batch_size: int = 16, seed: int = 0) -> None:
        super().__init__(batch_size, seed)
        self.pages: Sequence[OpenPage] = [page for page in open_pages(Path(path)) if not page.held_out]
        self.composed = composed
        self.pools: dict[str, list[Labelled]] = {}
        self.overlays: list[np.ndarray] = []

    def setup(self, stage: str) -> None:
        if self.pools:
            return
        rng = np.random.default_rng(self.seed)
        real_lines = [_invented_lines(rng) for _ in range(self.composed // 50 + 1)]
        for page in self.pages:
            scene = page.scene()
            scene = scene.scaled(min(1, _LONGEST_SIDE / max(scene.image.shape)))
            if strips := cut_lines(Scene(scene.image, [line for line in scene.lines if line.zone == HAND])):
                real_lines.append(strips)
            source = labelled(scene, _COMPLETENESS.get(page.collection, 1))
            self.pools.setdefault(page.collection, []).append(source)
        composed = [composed_page(real_lines, _COMPOSED_SIDE, rng) for _ in range(self.composed)]
        self.pools["composed"] = [labelled(scene) for scene in composed]
        shape = _OVERLAY_SIDE, _OVERLAY_SIDE
        self.overlays = [paint(shape, rng) for paint in MARKS for _ in range(self.composed // 15 + 1)]
        self.overlays += [show_through(scene.image, rng) for scene in composed[::10]]

    def size(self, split: str) -> int:
        return _VIEWS_OF_A_PAGE * (len(self.pages) + self.composed) // (1 if split == "train" else _VALIDATION_EVERY)

    def draw(self, split: str, device: torch.device) -> dict[str, Tensor]:
        rng = np.random.default_rng(torch.initial_seed())
        views = []
        for name in rng.choice(list(SHARES), self.batch_size, p=list(SHARES.values())):
            pool = self.pools[name]
            if len(pool) > 2 * _VALIDATION_EVERY:  # the small sets have no page to spare
                pool = [page for index, page in enumerate(pool) if (index % _VALIDATION_EVERY == 0) == (split == "val")]
            views.append(random_view(pool[rng.integers(len(pool))], self.overlays, rng))
        names = [field.name for field in fields(View)]
        return {name: sent_to(device, np.stack([getattr(view, name) for view in views])) for name in names}


def _invented_lines(rng: np.random.Generator) -> list[Scene]:
    """Of a synthetic writer, whose tidy letters are the hardest kind to tell from print."""
    hand = Hand.invent(rng, left_handed=False)
    pages = [as_page([hand.write_line(rng, baseline=8)], hand.pen_width, rng) for _ in range(4)]
    return [as_line(np.where(page < 190, page, 255), HAND) for page in pages]
