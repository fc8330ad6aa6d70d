"""Found lines against those that the open sets mark, on pages that the shipped weights never saw."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.real_pages.shares import share
from scribal.corpora.manifest import evenly
from scribal.corpora.open_sets import open_pages
from scribal.formats.image import read_page
from scribal.pages.scenes.scene import HAND, Scene
from scribal.pages.segmentation.contrast import contrast
from scribal.pages.segmentation.hands import Hand, handwriting_on

_MOST_PAGES = 60  # of each corpus in one hand


def found_lines(data: Path) -> Iterator[str]:
    """A marked line is found if `segment`'s boxes cover half of its ink."""
    found: dict[bool, list[bool]] = {True: [], False: []}
    print_only = []
    for page in open_pages(data):
        if page.collection == "print-mixed" and page.held_out:
            scene = page.scene()
            hands = handwriting_on([scene.image]).hands
            for line, covered in zip(scene.lines, _covered_shares(scene, hands), strict=True):
                found[line.zone == HAND].append(covered >= 0.5)
            if all(line.zone != HAND for line in scene.lines):
                print_only.append(not hands)
    yield f"print-mixed: {share(found[True])} of handwritten lines, {share(found[False])} of typed and printed ones"
    yield f"print-mixed: {share(print_only)} of the pages with no marked handwriting are said to have none"


def _covered_shares(scene: Scene, hands: list[Hand]) -> list[float]:
    boxed = np.zeros(scene.image.shape, bool)
    for hand in hands:
        for left, top, width, height in (line.box for line in hand.lines):
            boxed[top : top + height, left : left + width] = True
    ink = cv2.threshold(contrast(scene.image, 21), 0, 1, cv2.THRESH_OTSU)[1]
    shares = []
    for line in scene.lines:
        corners = line.polygon.clip(0).astype(np.int32)
        left, top, width, height = cv2.boundingRect(corners)
        window = np.s_[top : top + height, left : left + width]
        inside = cv2.fillPoly(np.zeros((height, width), np.uint8), [corners - (left, top)], (1,))
        own = ink[window] * inside[: ink[window].shape[0], : ink[window].shape[1]]
        shares.append(float((own * boxed[window]).sum() / max(own.sum(), 1)))
    return shares


def split_pages(data: Path) -> Iterator[str]:
    """How many pages in one hand are taken for several."""
    corpora = {
        "copiste": [page.path for page in open_pages(data) if page.collection == "copiste" and page.held_out],
        "iam-pages": sorted((data / "iam-pages").glob("*.png")),
        "icdar2013": sorted((data / "icdar2013").glob("*bench*/*.tif")),
    }
    for name, paths in corpora.items():
        counts = [len(handwriting_on([read_page(path)]).hands) for path in evenly(paths, _MOST_PAGES)]
        yield f"{name}: {share(count > 1 for count in counts)} split"
