import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from invented_hands import backend, hands, reference

from scribal.encoding.embeddings import Embeddings
from scribal.errors import ScribalError
from scribal.scoring.backends import AdjustedCosine
from scribal.scoring.calibration import Calibration
from scribal.scoring.label_noise import twin_writers
from scribal.scoring.reference import Reference
from scribal.scoring.thresholds import PRESETS, check_rate, threshold_for


def measure(writers, sheets=None, trained_on=None, known=None):
    sheets = np.arange(len(writers)) if sheets is None else sheets
    return Calibration.measure(AdjustedCosine, hands(writers) if known is None else known, writers, sheets, trained_on)


@pytest.mark.parametrize("rate", [0.05, 0.2])
def test_the_threshold_lets_through_no_more_than_the_stated_share_of_strangers(rate):
    writers = np.arange(200) // 2
    best = AdjustedCosine().fit(hands(writers), writers).scores(hands(np.arange(2000), seed=1)).max(1)
    threshold = threshold_for(measure(writers), rate, 100, "any", None)
    assert threshold.basis == "gallery" and rate / 5 < (best > threshold.score).mean() < 1.2 * rate


def test_a_small_gallery_does_not_pretend_to_know_its_rate():
    calibration = measure(np.arange(3))
    threshold = threshold_for(calibration, 0.05, 3, "rootsift", None)
    assert (threshold.score, threshold.is_measured, calibration.curve) == (PRESETS["rootsift"], False, None)
    assert threshold_for(calibration, 0.05, 3, "a model", None) is None
    with pytest.raises(ScribalError, match="Enroll more"):
        check_rate(calibration, 0.001, 3, reference())


def test_parts_and_copies_of_one_sheet_are_not_a_pair():
    writers = np.arange(60) // 3
    assert measure(writers).pair_counts[0] == 60
    assert measure(writers, sheets=writers).pair_counts[0] == 0
    originals = hands(np.arange(20))
    rescans = Embeddings(originals.vectors * 1.01, originals.sizes, originals.noises, originals.amounts)
    assert measure(np.tile(np.arange(20), 2), known=Embeddings.joined([originals, rescans])).pair_counts[0] == 0


def test_writers_whom_the_model_trained_on_give_no_ratio():
    writers = np.arange(60) // 2
    assert measure(writers, trained_on=writers < 10).writers == 20
    calibration = measure(writers, trained_on=np.arange(60) % 2 == 0)
    assert calibration.curve is None and "not trained on" in calibration.shortfall()
    assert not threshold_for(calibration, 0.05, 30, "a model", None).is_measured


@pytest.mark.parametrize("count", [3, 12])
def test_two_names_for_one_hand_are_found(count):
    writers = np.arange(2 * count + 2) // 2
    names = np.array([f"w{writer:02}" for writer in writers])
    assert twin_writers(backend, hands(writers % count), names) == [("w00", f"w{count:02}")]


@pytest.mark.parametrize("count", [0, 1, 12])
def test_a_calibration_survives_storing(count):
    writers = np.arange(2 * count) // 2
    stored = measure(writers, known=hands(np.arange(24) // 2)[: 2 * count]).arrays()
    np.testing.assert_equal(Calibration.from_arrays(stored).arrays(), stored)


def test_a_reference_survives_storing():
    again, documents = Reference.from_bytes(reference().as_bytes()), hands(np.arange(5))
    assert again.curve == reference().curve
    np.testing.assert_allclose(again.whitened(documents.vectors), reference().whitened(documents.vectors), atol=1e-4)


@given(st.floats(-1, 1), st.floats(0, 1), st.floats(1, 1000), st.floats(1, 1000))
def test_ratios_rise_with_the_score_and_stay_within_what_the_writing_supports(score, step, first, second):
    curve = reference().curve
    amounts = np.array([first]), np.array([second])
    low, high = (curve.log10_ratios(np.array([[own]]), *amounts).item() for own in (score, score + step))
    assert curve.lowest <= low <= high <= curve.highest
    assert low == pytest.approx(curve.log10_ratios(np.array([[score]]), *amounts[::-1]).item())
    assert min(first, second) > 4 or -math.log10(3) < low <= high < math.log10(5)
