from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import page

from scribal.corpora.document import Document, Region
from scribal.methods.base import FINDER
from scribal.methods.default_page import DefaultPage
from scribal.methods.rootsift import RootSift
from scribal.pages import rescans
from scribal.pages.scenes import clutter
from scribal.pages.scenes.lettering import plain_typeface, printed_line
from scribal.pages.scenes.scene import Scene, smooth_noise
from scribal.pages.segmentation.geometry import Framed
from scribal.pages.segmentation.grouping import grouped
from scribal.pages.segmentation.hands import handwriting_on
from scribal.pages.segmentation.sheet import flattened

LINES = 5


@cache
def written(writer=0, sheet=0):
    return page(writer, sheet, LINES)


@cache
def vector(writer, sheet):
    return DefaultPage().embed([[written(writer, sheet)]])[0]


def printed():
    sheet, rng = Scene.blank(500, 900), np.random.default_rng(0)
    for row in range(10):
        sheet.paste(printed_line(plain_typeface(), 60, rng).scaled(0.6), 40, 40 + 40 * row)
    return sheet.image


@pytest.mark.parametrize(
    ("scene", "rotation"),
    [
        (lambda image: rescans.turned(image, 1), 90),
        (lambda image: rescans.turned(image, 2), 180),
        (lambda image: rescans.turned(image, 3), 270),
        (lambda image: rescans.skewed(image, -14), -14),
        (lambda image: rescans.among_print([image]), 0),
        (lambda image: 255 - image, 0),
        (rescans.stained, 0),
    ],
)
def test_a_page_in_another_scene_keeps_its_lines_and_its_writer(scene, rotation):
    image = scene(written())
    found = handwriting_on([image])
    assert found.rotations[0] == pytest.approx(rotation, abs=3)
    assert [len(hand.lines) for hand in found.hands] == [LINES]
    own = DefaultPage().embed([[image]])[0]
    assert own @ vector(0, 1) > max(own @ vector(other, 1) for other in (1, 2))


def test_print_between_the_lines_does_not_change_the_size_of_the_writing():
    (alone,) = handwriting_on([written()]).hands
    strips = [written()[top : top + height] for _, top, _, height in (line.box for line in alone.lines)]
    (among_print,) = handwriting_on([rescans.among_print(strips)]).hands
    assert among_print.size == pytest.approx(alone.size, rel=0.08)


def test_a_photographed_sheet_gets_its_own_shape_back():
    sheet = flattened(Framed(rescans.photographed(written()))).image
    assert sheet.shape[1] / len(sheet) == pytest.approx(written().shape[1] / len(written()), rel=0.08)
    assert flattened(Framed(written())).image is written()


@pytest.mark.parametrize("paint", [clutter.ruling, clutter.dust, clutter.halftone, clutter.stains, clutter.wood])
def test_clutter_is_no_handwriting(paint):
    found = handwriting_on([paint((400, 500), np.random.default_rng(1))])
    assert (found.hands, found.reason) == ([], "there is no handwriting")


@pytest.mark.parametrize("seed", range(4))
def test_clumps_in_dense_speckle_are_no_words(seed):
    dots = np.random.default_rng(seed).random((900, 1240)) < 0.0075
    assert not handwriting_on([255 - 255 * cv2.dilate(dots.view(np.uint8), np.ones((3, 3), np.uint8))]).hands


def test_print_is_said_to_be_print():
    assert handwriting_on([printed()]).reason == "there is print, but no handwriting"


def test_a_torn_edge_is_no_line():
    rng, image = np.random.default_rng(2), np.full((500, 900), 220, np.uint8)
    edge = 420 + 2.5 * smooth_noise((2, 900), 5, rng)[0]
    image[np.arange(500)[:, None] + 2 * smooth_noise(image.shape, 3, rng) > edge] = 20
    assert not handwriting_on([image]).hands


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 2), (40, 40), (900, 900)])
@pytest.mark.parametrize("tone", [0, 255])
def test_blank_pages_of_any_shape_have_no_hands(shape, tone):
    assert DefaultPage().describe([[np.full(shape, tone, np.uint8)]]).amounts[0] == 0


def test_a_note_up_the_margin_is_read_in_its_own_direction():
    note = rescans.turned(page(3, lines=2))
    sheet = Scene(np.full((len(note), written().shape[1] + note.shape[1]), 255, np.uint8))
    sheet.paste(Scene(note), 0, 0)
    sheet.paste(Scene(written()), note.shape[1], 0)
    lines = [line for hand in handwriting_on([sheet.image]).hands for line in hand.lines]
    assert sorted(round(line.block.rotation / 90) for line in lines) == [0] * LINES + [1, 1]


def test_each_of_two_hands_is_described_as_its_writer():
    image = rescans.two_hands(written(0), written(1))
    hands = handwriting_on([image]).hands
    writers = [int(hand.lines[0].box[1] > len(written(0))) for hand in hands]
    assert sorted(writers) == [0, 1]
    for number, writer in enumerate(writers):
        own = DefaultPage().embed([Document([image], hand=number)])[0]
        assert own @ vector(writer, 1) > own @ vector(1 - writer, 1)


def test_any_method_can_see_the_handwriting_alone_and_keeps_that_in_its_spec():
    image = rescans.turned(rescans.among_print([written()]))
    plain, finding = RootSift(), RootSift()
    finding.finder = FINDER
    wanted = plain.embed([[written()]])[0]
    assert finding.embed([[image]])[0] @ wanted > 0.97 > plain.embed([[image]])[0] @ wanted
    assert RootSift.restored(finding.spec, {}).finder == FINDER
    assert np.array_equal(finding.embed([Document([image], whole_page=True)]), plain.embed([[image]]))
    boxes = [Region(0, tuple(line.box)) for line in handwriting_on([image]).hands[0].lines]
    features = finding.features_of([[image]])[0]
    assert len(features.within(*boxes)) > 0.95 * len(features)


@given(st.floats(0.1, 2), st.integers(1, 3), st.integers(0, 99))
def test_a_mark_is_traced_back_through_scaling_turning_and_trimming(scale, quarters, seed):
    x, y = np.random.default_rng(seed).integers(30, 120, 2)
    image = np.zeros((150, 201), np.uint8)
    image[y - 15 : y + 16, x - 15 : x + 16] = 255
    framed = Framed(image).resized(scale).turned(quarters).trimmed()
    middle = np.average(np.argwhere(framed.image >= 0)[:, ::-1], 0, framed.image.ravel())
    assert framed.in_source(middle[None])[0] == pytest.approx([x, y], abs=1)


@given(st.lists(st.integers(0, 2), min_size=1, max_size=25), st.integers(0, 99))
def test_lines_of_distinct_hands_are_grouped_by_hand_in_any_order(hands, seed):
    rng, hands = np.random.default_rng(seed), np.array(hands)
    styles = 5 * rng.standard_normal((3, 30))[hands] + rng.standard_normal((len(hands), 30))
    groups = grouped(styles, np.ones(len(hands)), np.full(30, 25.0), np.zeros((len(hands),) * 2, bool))
    assert np.array_equal(groups[:, None] == groups, hands[:, None] == hands)
