"""However a document was scanned or recorded, it is still its writer's."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image
from samples import line, page

from scribal.encoding.embeddings import LEAST_AMOUNT
from scribal.formats.image import read_page
from scribal.formats.ink import Ink
from scribal.methods.pen_direction import PenDirection
from scribal.methods.rootsift import RootSift
from scribal.pages.scale import rescaled

PAGE, LINES = rescaled(page(3, lines=4), 1.5), [line(3, 0, n) for n in range(3)]


def describe(parts):
    return (PenDirection if isinstance(parts[0], Ink) else RootSift)().describe([parts])


def distance(first, second):
    return np.linalg.norm(describe(first).vectors[0] - describe(second).vectors[0])


@pytest.fixture(scope="module")
def nearest_other_page():
    return min(distance([PAGE], [page(writer, lines=4)]) for writer in (0, 1, 2, 4, 5))


def ruled(skew=0, squared=False):
    paper = np.full_like(PAGE, 255)
    for y in range(30, len(paper), 53):
        cv2.line(paper, (0, y), (paper.shape[1], y + skew), 90, 2)
    for x in range(30, paper.shape[1], 53) if squared else ():
        cv2.line(paper, (x, 0), (x, len(paper)), 90, 2)
    return np.minimum(PAGE, paper)


def saved(name, mode="L", **options):
    Image.fromarray(PAGE).convert(mode).save(name, **options)
    return read_page(name)


@pytest.mark.parametrize(
    "rescan",
    {
        "negative": lambda: 255 - PAGE,
        "coarse": lambda: rescaled(PAGE, 0.6),
        "fine": lambda: rescaled(PAGE, 4),
        "shadow": lambda: (PAGE * np.linspace(0.35, 1, PAGE.shape[1])).astype(np.uint8),
        "ruled": ruled,
        "ruled askew": lambda: ruled(skew=25),
        "squared": lambda: ruled(squared=True),
        "one bit": lambda: np.where(PAGE < 140, 0, 255).astype(np.uint8),
        "cmyk": lambda: saved("a.jpg", "CMYK"),
        "webp": lambda: saved("a.webp"),
        "pdf": lambda: saved("a.pdf"),
    }.items(),
    ids=lambda item: item[0],
)
def test_a_rescan_stays_far_nearer_than_any_other_hand(rescan, nearest_other_page):
    assert distance([PAGE], [rescan[1]()]) < 0.7 * nearest_other_page


def thinned(ink):
    kept = ink.starts_stroke | np.roll(ink.starts_stroke, -1) | (np.arange(len(ink.xy)) % 2 == 0)
    return Ink(ink.xy[kept], None, ink.starts_stroke[kept])


def test_units_clocks_and_sampling_rates_hardly_matter():
    assert distance(LINES, [replace(ink, xy=ink.xy * 40 - 7, seconds=ink.seconds * 0) for ink in LINES]) < 0.01
    others = [distance(LINES, [line(writer, 0, n) for n in range(3)]) for writer in (0, 1, 2, 4, 5)]
    assert distance(LINES, [thinned(ink) for ink in LINES]) < 0.6 * min(others)


@pytest.mark.parametrize(
    "part",
    [
        np.full((300, 300), 255, np.uint8),
        np.random.default_rng(0).normal(200, 4, (300, 300)).astype(np.uint8),
        np.zeros((1, 1), np.uint8),
        Ink(np.ones((1, 2)), None, np.ones(1, bool)),
        Ink(np.column_stack([np.arange(500.0), np.zeros(500)]), None, np.arange(500) == 0),
        Ink(LINES[0].xy[:15], None, LINES[0].starts_stroke[:15]),
    ],
    ids=["blank", "grain", "pixel", "dot", "dash", "letter"],
)
def test_too_little_ink_is_not_guessed_at(part):
    assert describe([part]).amounts[0] < LEAST_AMOUNT


def test_the_features_are_those_that_version_1_galleries_hold():
    """Galleries cannot compute their vectors again. If this fails, see docs/extending.md."""
    turn = np.linspace(0, 200, 4000)
    loops = np.column_stack([6 * turn + 14 * np.cos(turn), 60 + (25 + 10 * np.sin(turn / 3.7)) * np.sin(turn)])
    drawn = cv2.polylines(np.full((120, 1250), 255, np.uint8), [loops.astype(np.int32)], False, 0, 3)
    for part, expected in (
        (drawn, [2.003, -0.41, 0.093, -0.473]),
        (Ink(loops, None, np.arange(4000) % 500 == 0), [-1.524, 0.884, 0.133, 0.476]),
    ):
        vector = describe([part]).vectors[0]
        np.testing.assert_allclose(
            np.sin(np.arange(1, 5)[:, None] * np.arange(len(vector)) ** 2) @ vector, expected, atol=0.03
        )


def test_a_large_map_described_in_bands_gives_the_same_features(monkeypatch):
    whole = describe([PAGE]).vectors
    monkeypatch.setattr("scribal.pages.outline_features._BAND_PIXELS", 1)
    np.testing.assert_allclose(describe([PAGE]).vectors, whole, atol=1e-6)
