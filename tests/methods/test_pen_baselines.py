"""The classic pen features and the remaining pen baselines, on shapes whose answers are known."""

from collections import Counter

import numpy as np
import pytest
import torch
from baselines import ink_of
from hypothesis import given
from hypothesis import strategies as st
from samples import line

from scribal.formats.ink import Ink
from scribal.methods.hinge import Hinge
from scribal.methods.hybrid_strokes import HybridStrokes
from scribal.methods.pen_hinge import PenHinge
from scribal.methods.shape_primitives import ShapePrimitives
from scribal.pen.drawing import column_features, drawn
from scribal.pen.point_features import Strokes, all_features, basic_features, ink_map_features, vicinity_features
from scribal.pen.stroke_features import direction_histograms, stroke_features, substrokes

CORNER = [[0, 0], [3, 0], [6, 0], [6, 4], [6, 8]]
ZIGZAG = [[0, 0], [1, 2], [2, 4], [3, 2], [4, 0], [5, 2], [6, 4]]
strokes = st.lists(st.lists(st.tuples(*[st.integers(-9, 9)] * 2), min_size=1, max_size=9), min_size=1, max_size=4)


def test_a_corner_has_its_speed_heading_turn_and_vicinity():
    corner = Strokes.of(ink_of(CORNER, [[90, 90]]))
    assert basic_features(corner, 1)[2] == pytest.approx([5**0.5, 0.6, 0.8, 0, 1])
    off_line = np.sqrt(np.square([0, 0, 2.4, 4.8, 2.4, 0, 0]).mean())
    assert vicinity_features(corner)[2] == pytest.approx([2 / 14, 14 / 8, off_line / 8, 0.6, 0.8])
    assert not basic_features(corner, 1)[5].any()


def test_the_ink_map_sees_other_strokes():
    shares = ink_map_features(Strokes.of(ink_of([[0, 0], [0, 9], [0, 9]], [[4, 1]])))[0] ** 2
    assert shares == pytest.approx([0, 0, 0, 0, 0.5, 0.5, 0, 0, 0])


@given(strokes)
def test_features_are_finite_and_the_same_anywhere_on_the_tablet(points):
    def features(ink):
        histograms = direction_histograms(substrokes(ink, 8)[0], 10)
        return (
            all_features(Strokes.of(ink), 2),
            stroke_features(ink)[0],
            histograms,
            column_features(drawn(ink, 8, 1)[0]),
        )

    ink = ink_of(*points)
    for here, there in zip(features(ink), features(Ink(ink.xy + 1000, None, ink.starts_stroke)), strict=True):
        assert np.isfinite(here).all() and np.array_equal(here, there)


def test_a_stroke_has_its_times_sizes_and_turns():
    seconds = np.append(np.arange(5) * 0.01, 0.3 + np.arange(7) * 0.02)
    (_, zigzag), points = stroke_features(ink_of(CORNER, ZIGZAG, seconds=seconds))
    expected = [0.12, 0.26, 0, 7, 6 * 5**0.5, 6, 4, 4 * np.arctan(2), 0, 1, 2]
    assert zigzag[:11] ** 2 == pytest.approx(expected) and points.tolist() == [2, 8]
    assert zigzag[11:] == pytest.approx(np.array([6, 4]) / 52**0.5)


def test_substrokes_end_at_the_extrema_and_their_histograms_weigh_by_magnitude():
    curves, _ = substrokes(ink_of(ZIGZAG, [[50, 50], [51, 51]]), 5)
    assert curves[:, [0, -1]].tolist() == [[0, 2 + 4j], [2 + 4j, 4], [4, 6 + 4j]]
    velocities = direction_histograms(np.array([[0, 3, 3 + 4j]]), 4)[0, 4:8]
    assert velocities == pytest.approx([0.6, 0.8, 0, 0])


def test_a_column_has_its_mass_outlines_and_changes():
    page = np.full((9, 3), 255, np.uint8)
    page[[2, 3, 5, 6]] = 0
    assert column_features(page)[1] == pytest.approx([4, 0, 2.5**0.5, -2, 2, 0, 0, 4, 0.8])


def test_pen_hinge_is_hinge_on_the_drawing():
    page, _ = drawn(line(0), 40, pen_width=2)
    assert PenHinge().embed([[line(0)]]) == pytest.approx(Hinge().embed([[page]]))


def test_shape_primitives_count_pairs_of_headings_and_speed_decides_the_shortlist():
    method = ShapePrimitives(directions=4, gap=1, shortlist=2)
    shapes = method.embed([[ink_of(CORNER)]])[0, :16].reshape(4, 4)
    assert (
        Counter(map(tuple, np.argwhere(shapes))) == Counter([(0, 0), (0, 1), (1, 1)])
        and shapes.max() == shapes.sum() / 3
    )

    fast, other_shape = ink_of(np.multiply(CORNER, 3)), ink_of(CORNER[:4])
    backend = method.backend().fit(method.describe([[fast], [ink_of(CORNER)], [other_shape]]), ["a", "b", "c"])
    shape_only = 2 * 2 / (2 + 3)  # the harmonic mean of a half and a third, twice
    scores = backend.scores(method.describe([[ink_of(CORNER)]]))[0]
    assert scores == pytest.approx([1, 1 + method.speed_weight, shape_only], abs=0.02)


def test_hybrid_strokes_average_the_posteriors_of_runs():
    torch.manual_seed(0)
    method = HybridStrokes(["a", "b", "c"], units=4, length=4, shift=4, step=2.0).eval()
    steps = method.prepare(ink_of(CORNER, ZIGZAG[:3]))
    assert np.sinh(steps[4:7, :2]) * 2 == pytest.approx(np.array([[0, 4], [-6, -8], [1, 2]]), abs=1e-5)
    assert steps[:, 2].tolist() == [0, 1, 1, 1, 1, 0, 1, 1]
    with torch.no_grad():
        states = method.lstm(torch.from_numpy(steps).view(2, 4, 3))[0]
        expected = method.output(states[:, -1, :4] + states[:, 0, 4:]).softmax(1).mean(0)
    assert method.scores([[ink_of(CORNER, ZIGZAG[:3])]])[0] == pytest.approx(expected.numpy(), abs=0.005)
