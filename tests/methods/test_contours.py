"""The contour histograms, against loops written from their descriptions."""

import math
from collections import Counter

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scribal.corpora.document import Document
from scribal.methods.registry import entry_for
from scribal.pages.contours import Contours


@pytest.fixture(scope="module")
def page():
    page = np.full((90, 260), 240, np.uint8)
    cv2.putText(page, "baggy", (10, 55), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 2, 30, 3)
    return page


def curves_of(page):
    found = cv2.findContours((page < 135).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    return [curve[:, 0] for curve in found if len(curve) > 10]


def direction(start, end, bins):
    degrees = math.degrees(math.atan2(end[1] - start[1], end[0] - start[0]))
    return math.floor(degrees / 360 * bins + 0.5001) % bins


def hinge(at):
    return [frozenset([direction(at(0), at(5), 24), direction(at(0), at(-5), 24)])]


def co_hinge(at):
    return [tuple(direction(at(centre), at(centre + leg), 10) for centre in (0, 7) for leg in (7, -7))]


def quad_hinge(at):
    def leg(end):
        step = 1 if end > 0 else -1
        arc = sum(math.dist(at(index), at(index + step)) for index in range(0, end, step))
        return direction(at(0), at(end), 12), min(int(6 * math.dist(at(0), at(end)) / arc + 1e-4), 5)

    return [(leg(length), leg(-length)) for length in (5, 10, 15)]


def cold(at):
    edges = np.geomspace(5, 35, 8)[1:-1]
    return [(k, direction(at(0), at(k), 12), int((math.dist(at(0), at(k)) >= edges).sum())) for k in (1, 2, 3, 4)]


def cc_pairs(at):
    return [tuple(tuple(at(index + 1) - at(index)) for index in range(2))]


def cc_triplets(at):
    return [tuple(tuple(at(index + 1) - at(index)) for index in range(3))]


@pytest.mark.parametrize("shapes_at", [hinge, co_hinge, quad_hinge, cold, cc_pairs, cc_triplets])
def test_each_cell_counts_one_shape_of_the_description(page, shapes_at):
    page = np.where(page < 135, 30, 240).astype(np.uint8)
    shapes = []
    for curve in curves_of(page):
        if shapes_at is cold:
            curve = cv2.approxPolyDP(curve, 2, closed=True)[:, 0]
        for index in range(len(curve)):
            shapes += shapes_at(lambda step, curve=curve, index=index: curve[(index + step) % len(curve)])

    method = entry_for(shapes_at.__name__).load()()
    cells = method.local_features(Document([page])).values.ravel().tolist()
    assert len(set(shapes)) > 20
    assert len(set(zip(cells, shapes, strict=True))) == len(set(cells)) == len(set(shapes))
    vector = method.pooling().vector(method.pooling().statistics(np.array(cells)))
    expected = sorted(count / len(shapes) for count in Counter(shapes).values())
    assert sorted(vector[vector > 0]) == pytest.approx(expected)


@given(st.lists(st.integers(1, 9), max_size=5), st.integers(-30, 30))
def test_steps_stay_on_their_own_curve(lengths, steps):
    rng = np.random.default_rng(0)
    curves = [rng.integers(0, 99, (length, 2)) for length in lengths]
    expected = [row for curve in curves for row in (np.roll(curve, -steps, axis=0) - curve).tolist()]
    assert Contours.of(curves, [0] * len(curves), amount=1).chords(steps).tolist() == expected


def test_a_negative_has_the_same_contours_and_each_page_keeps_its_own(page):
    both = Contours.traced([page, np.full((9, 9), 255, np.uint8), 255 - page])
    assert set(both.parts) == {0, 2}
    assert np.array_equal(both.points[both.parts == 0], both.points[both.parts == 2])
