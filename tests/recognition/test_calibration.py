import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from scribal.encoding.embeddings import Embeddings
from scribal.encoding.vectors import unit
from scribal.errors import ScribalError
from scribal.scoring.backends import AdjustedCosine
from scribal.scoring.calibration import PRESET_THRESHOLD, Calibration
from scribal.scoring.clustering import cluster_hands


def measure(*arguments):
    return Calibration.measure(*arguments, AdjustedCosine)


def hands(writers, spread=0.6, seed=0):
    rng = np.random.default_rng(seed)
    vectors = unit(rng.normal(size=(max(writers) + 1, 400))[writers] + spread * rng.normal(size=(len(writers), 400)))
    noise = spread**2 / (1 + spread**2)
    return Embeddings(
        vectors.astype(np.float16), np.full(len(writers), np.nan), np.full(len(writers), noise), np.ones(len(writers))
    )


def test_the_threshold_lets_through_the_stated_share_of_strangers():
    writers = np.arange(200) // 2
    known, strangers = hands(writers), hands(np.arange(2000), seed=1)
    calibration, best = (
        measure(known, writers, np.arange(200)),
        AdjustedCosine().fit(known, writers).scores(strangers).max(1),
    )
    for rate in (0.05, 0.2):
        threshold, measured = calibration.threshold(rate, writers=100)
        assert measured and (best > threshold).mean() == pytest.approx(rate, rel=0.5)


def test_a_small_gallery_does_not_pretend_to_know_its_rate():
    calibration = measure(hands(np.arange(3)), np.arange(3), np.arange(3))
    assert calibration.threshold(0.05, writers=3) == (PRESET_THRESHOLD, False) and calibration.log10_ratio(0.9) is None
    with pytest.raises(ScribalError, match="Enroll more"):
        calibration.threshold(0.001, writers=3)


def test_a_small_gallerys_own_trials_can_raise_the_preset():
    nothing = np.empty(0)
    assert Calibration(np.full(8, 0.7), nothing, nothing, nothing).threshold(0.05, writers=8) == (0.7, False)


def test_parts_of_one_sheet_are_not_a_pair():
    writers = np.arange(60) // 3
    assert len(measure(hands(writers), writers, np.arange(60)).same) == 60
    assert len(measure(hands(writers), writers, writers).same) == 0


@given(st.integers(10, 30), st.floats(-5, 5), st.floats(0, 3))
def test_ratios_rise_with_the_score_and_stay_within_what_the_pairs_support(count, score, step):
    writers = np.arange(2 * count) // 2
    calibration = measure(hands(writers), writers, np.arange(2 * count))
    low, high = calibration.log10_ratio(score), calibration.log10_ratio(score + step)
    assert -math.log10(count + 1) <= low <= high <= math.log10(len(calibration.different) + 1)
    assert (
        calibration.log10_ratio(calibration.different.mean())
        < -0.5
        < 0.5
        < calibration.log10_ratio(calibration.same.mean())
    )


@pytest.mark.parametrize("sizes", [[1], [6], [1, 1], [3, 3], [9, 1, 2], [1] * 12, [4] * 15])
def test_piles_of_any_make_up_are_sorted(sizes):
    writers = np.repeat(np.arange(len(sizes)), sizes)
    assert adjusted_rand_score(writers, cluster_hands(hands(writers), AdjustedCosine())) == 1
