import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import line

from scribal.formats.ink import Ink
from scribal.pen.scribbles import why_not_handwriting

TIME = np.linspace(0, 1, 2000)
JITTER = np.random.default_rng(0).normal(size=(2000, 2))


def stroke(x, y, jitter=0.0):
    return Ink(np.column_stack([x, y]) + jitter * JITTER, None, TIME == 0)


@pytest.mark.parametrize(
    "ink",
    [
        stroke(TIME, TIME),
        stroke(1000 * TIME, 0 * TIME, jitter=1),
        stroke(np.cos(60 * TIME), np.sin(60 * TIME), jitter=0.002),
        stroke(30 * TIME, np.abs(40 * TIME % 2 - 1)),
    ],
    ids=["line", "jittery line", "circles", "zigzag"],
)
def test_scribbles_are_not_handwriting(ink):
    assert why_not_handwriting([ink])
    assert not why_not_handwriting([ink, line(0)])


def test_going_over_one_place_is_shading_only_if_the_pen_stays_there():
    corners = np.random.default_rng(0).random((2000, 2))
    assert "same place" in why_not_handwriting([Ink(corners, None, np.arange(2000) % 20 == 0)])
    lines = [line(0, sheet, number) for sheet in range(12) for number in range(3)]
    xy, starts = (np.concatenate([getattr(own, name) for own in lines]) for name in ("xy", "starts_stroke"))
    assert not why_not_handwriting([Ink(xy, None, starts)])


@given(st.integers(0, 15), st.floats(1e-3, 1e3))
def test_writing_is_handwriting_in_any_units(writer, scale):
    ink = line(writer)
    assert not why_not_handwriting([Ink(ink.xy * scale, ink.seconds, ink.starts_stroke)])
