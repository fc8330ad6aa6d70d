import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import line, page

from scribal.evaluation.items import first_points
from scribal.evaluation.stress import AMOUNTS, STRESSES
from scribal.formats.ink import DT, STARTS_STROKE, resampled
from scribal.pages.ink import stroke_width
from scribal.pages.scale import rescaled


@pytest.mark.parametrize("kind", STRESSES)
def test_every_stress_changes_the_writing_and_does_so_alike_each_time(kind):
    original, values = (line(0), lambda ink: ink.points()) if kind == "pen" else (page(0), np.asarray)
    for change in STRESSES[kind].values():
        first, second = (values(change([original])[0]) for _ in range(2))
        assert first.dtype == values(original).dtype and np.array_equal(first, second, equal_nan=True)
        assert not np.array_equal(first, values(original), equal_nan=True)


def test_pens_get_thicker_and_thinner():
    original = rescaled(page(0), 2)
    thick, thin = (STRESSES["page"][name]([original])[0] for name in ("thicker_pen", "thinner_pen"))
    assert stroke_width(thick) > 1.2 * stroke_width(original) > 1.2**2 * stroke_width(thin)


@given(st.floats(0.3, 4))
def test_resampling_keeps_strokes_and_duration(factor):
    points = line(0).points()
    other = resampled(points, factor)
    assert len(other) == pytest.approx(factor * len(points), rel=0.15)
    np.testing.assert_array_equal(*(each[each[:, STARTS_STROKE] > 0, :2] for each in (points, other)))
    assert np.nansum(other[:, DT]) == pytest.approx(np.nansum(points[:, DT]), rel=1e-4)


def test_amounts_of_ink_run_across_files():
    points, sheet = first_points(line(0), 150), page(0)
    assert [len(file.xy) for file in AMOUNTS["pen"][200]([points] * 3)] == [150, 50]
    for share, change in AMOUNTS["page"].items():
        assert sum(file.size for file in change([sheet] * 3)) == pytest.approx(3 * share * sheet.size, rel=0.03)
