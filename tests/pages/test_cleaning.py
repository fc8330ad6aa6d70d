from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import page, write

from scribal.cli import main
from scribal.formats.image import read_page
from scribal.methods.sherlock.energy import EnergyOperator, clean
from scribal.pages.damage import damage, damage_masks
from scribal.pages.scale import choose_scale, rescaled

PAGE = rescaled(page(1, lines=3), 2)
INK = PAGE < 150
NOISE = np.random.default_rng(0).normal(0, 1, PAGE.shape)


def bleeding():
    return PAGE * (0.55 + 0.45 * cv2.GaussianBlur(np.roll(PAGE[:, ::-1], 60, 0), (0, 0), 2.5) / 255)


def bordered():
    image = PAGE.astype(float)
    image[:, :70], image[-50:] = 20 + 8 * NOISE[:, :70], 20 + 8 * NOISE[-50:]
    return image


@pytest.mark.parametrize(
    "spoilt",
    [
        lambda: PAGE * np.linspace(0.3, 1, PAGE.shape[1]),
        lambda: 200 + PAGE * 0.12 + 1.5 * NOISE,
        bleeding,
        bordered,
    ],
    ids=["shadow", "faint ink", "bleed-through", "dark border"],
)
def test_cleaning_finds_the_ink(spoilt):
    found = clean(spoilt().clip(0, 255).astype(np.uint8), binary=True) == 0
    assert 2 * (found & INK).sum() / (found.sum() + INK.sum()) > 0.88


@pytest.mark.parametrize("blank", [np.zeros((1, 1)), np.full((40, 3), 255), 200 + 3 * NOISE])
def test_blank_paper_stays_blank(blank):
    assert (clean(blank.astype(np.uint8), binary=True) == 0).mean() < 1e-4


def test_the_operator_solves_its_smoothing_problem_and_learns():
    operator, x = EnergyOperator(), 0.4 + 0.2 * torch.rand(2, 6, 5)
    operator.paper_share.data.zero_()
    blank = torch.sigmoid(-operator.log_gain.exp() * operator.bias)
    u = (operator(x) * (1 - 2 * blank) + blank).logit() / operator.log_gain.exp() + operator.bias
    laplacian = 4 * u - sum(u.roll(step, axis) for step in (1, -1) for axis in (1, 2))
    torch.testing.assert_close(u + operator.log_denoising.exp() * laplacian, x, atol=1e-4, rtol=0)
    operator = EnergyOperator()
    operator(x).square().sum().backward()
    assert all(parameter.grad.abs() > 0 for parameter in operator.parameters())


@given(st.floats(0.05, 1), st.integers(0, 99))
def test_damage_covers_its_share_and_erases_a_fifth_of_that(share, seed):
    stained, erased = damage_masks((150, 220), share, np.random.default_rng(seed))
    assert (stained | erased).mean() == pytest.approx(share, abs=0.02)
    assert erased.sum() / (stained | erased).sum() == pytest.approx(0.2, abs=0.01)
    spoilt = damage(np.full((150, 220), 200, np.uint8), share, np.random.default_rng(seed))
    assert (spoilt[~stained] == 200).all() and spoilt[stained].max() <= 140 and np.quantile(spoilt[stained], 0.3) >= 59


def test_the_scale_follows_the_resolution():
    assert choose_scale([rescaled(PAGE, 2)], 2.3) == pytest.approx(choose_scale([PAGE], 2.3) / 2, rel=0.01)


def test_the_command_writes_a_page_of_the_same_size_and_spares_the_scan(capsys):
    original = write("scan.jpg", PAGE).read_bytes()
    assert main(["clean", "scan.jpg", "out/clean.png", "--binary"]) == 0
    cleaned = read_page("out/clean.png")
    assert cleaned.shape == PAGE.shape and set(np.unique(cleaned)) == {0, 255} and cleaned[INK].mean() < 30
    for source, target in (("scan.jpg", "scan.jpg"), ("scan.jpg", "a.txt"), ("missing.png", "a.png")):
        assert main(["clean", source, target]) == 2
    assert "missing.png" in capsys.readouterr().err and original == Path("scan.jpg").read_bytes()
