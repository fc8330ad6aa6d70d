from pathlib import Path

import numpy as np
import pytest
from samples import line, write

from scribal import formats
from scribal.errors import UnreadableFile
from scribal.formats import is_manifest, kind_of_sample, read_ink

WRITTEN = line(0)
X, Y = (WRITTEN.xy * 100 + 3000).round().T
MS = (WRITTEN.seconds * 1000).round()
STARTS = WRITTEN.starts_stroke
STROKE = np.cumsum(STARTS)


def read(header, *columns):
    rows = [",".join(map(str, row)) for row in zip(*columns, strict=True)]
    path = write("a.csv", "\n".join([header, *rows]))
    assert kind_of_sample(path) == "pen" and not is_manifest(path)
    return read_ink(path)


def assert_as_written(ink):
    np.testing.assert_array_equal(ink.xy, np.column_stack([X, Y]))
    np.testing.assert_array_equal(ink.starts_stroke, STARTS)


@pytest.mark.parametrize(
    "text",
    [
        "x,y,stroke\n1,2.5,a\n2,3,a\n3,3,a\n90,4,b\n",
        "\ufeffTablet 3\r\n\r\nY;X;Pressure\r\n2,5;1;0,4\r\n3;2;1\r\n3;3;1\r\n7;7;0\r\n;;\r\n4;90;1\r\n",
        "t\tx\ty\tp\n0\t1\t2.5\t0\n10\t2\t3\t0\n20\t3\t3\t0\n900\t90\t4\t0\n",
        "x,y\n1,2.5\n2,3\n3,3\n90,4\n",
    ],
    ids=["stroke column", "pressure", "pause", "jump"],
)
def test_csv_strokes_come_from_whatever_there_is(text):
    ink = read_ink(write("a.csv", text))
    assert ink.xy.tolist() == [[1, 2.5], [2, 3], [3, 3], [90, 4]] and ink.starts_stroke.tolist() == [1, 0, 0, 1]
    assert read_ink("a.csv", y_up=True).xy[0, 1] == -2.5 and kind_of_sample(Path("a.csv")) == "pen"


@pytest.mark.parametrize(
    ("text", "cause"), [("x;y\n1,234;2\n5;2", "thousands"), ("x,y\n1,2\n3,", "line 3"), ("x,z\n1,2", "named x and y")]
)
def test_ambiguous_csv_names_the_cause(text, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read_ink(write("a.csv", text))


@pytest.mark.parametrize(
    "header", ["X (mm),Y (mm),Time (ms),Stroke", "x,y,time,path", "pos_x,pos_y,t_ms,stroke_no", "X [px],Y [px],T,Trace"]
)
def test_headers_with_units_and_other_words(header):
    ink = read(header, X, Y, MS, STROKE)
    assert_as_written(ink)
    np.testing.assert_allclose(ink.seconds, MS / 1000)


def test_a_manifest_may_have_columns_x_and_y():
    assert is_manifest(write("m.csv", "path,x,y\na.png,1,2\n"))


@pytest.mark.parametrize("rate", [1, 1e3, 1e6, 1e7, 1e9])
def test_a_clock_in_any_unit(rate):
    np.testing.assert_allclose(read("x,y,time,stroke", X, Y, MS / 1000 * rate, STROKE).seconds, MS / 1000)


@pytest.mark.parametrize("clock", [MS // 1000, ["1.71456E+12"] * len(X)], ids=["seconds", "spreadsheet"])
def test_a_rounded_clock_is_not_used(clock, caplog):
    ink = read("x,y,time", X, Y, clock)
    assert ink.seconds is None and "rounded times" in caplog.text
    assert (ink.starts_stroke != STARTS).sum() <= 0.2 * STARTS.sum()


def test_a_clock_that_ticks_a_little_slower_than_the_pen_is_used():
    assert read("x,y,time,stroke", X, Y, np.arange(len(X)) // 8 * 16, STROKE).seconds is not None


@pytest.mark.parametrize(
    ("name", "marks"),
    [
        ("stroke", STARTS * 1),
        ("stroke", 1 - STARTS),
        ("stroke", np.roll(STARTS, -1)),
        ("pen_up", np.roll(STARTS, -1) * 1),
        ("stroke", np.where(STARTS, STROKE.astype(str), "")),
        ("stroke", STROKE % 2),
    ],
    ids=["first", "zero first", "last", "pen up", "merged cells", "alternating"],
)
def test_strokes_that_are_marked_not_numbered(name, marks):
    assert_as_written(read(f"x,y,{name}", X, Y, marks))


@pytest.mark.parametrize(
    ("name", "on", "off"),
    [("pen_down", 1, 0), ("Pen", "Down", "Up"), ("hover", False, True), ("Pressure (N)", 1, 0), ("pressure", 500, 2)],
)
def test_hovering_is_no_ink(name, on, off):
    places = np.repeat(np.flatnonzero(STARTS), 6)
    state = np.insert(np.full(len(X), on, object), places, off)
    assert_as_written(read(f"x,y,{name}", np.insert(X, places, 3100), np.insert(Y, places, 3100), state))


def test_light_touches_at_the_ends_of_strokes_are_ink():
    pressure = np.concatenate([500 * np.sin(np.linspace(0.01, 3.13, count)) ** 2 for count in np.bincount(STROKE)[1:]])
    assert_as_written(read("x,y,stroke,pressure", X, Y, STROKE, pressure))


def test_phantom_points_at_the_origin_are_mended():
    lost = np.arange(len(X)) % 40 == 0
    ink = read("x,y,stroke", X * ~lost, Y * ~lost, STROKE)
    np.testing.assert_array_equal(ink.starts_stroke, STARTS)
    np.testing.assert_allclose(ink.xy, np.column_stack([X, Y]), atol=2 * np.abs(np.diff(X)[~STARTS[1:]]).max())


def test_writing_may_pass_through_the_origin():
    assert not read("x,y,stroke", X - X[5], Y - Y[5], STROKE).xy[5].any()


@pytest.mark.parametrize("text", ["x;y\n998;1.5\n1.003;2", "x;y\n1.022;464\n1.003;462"])
def test_points_that_may_separate_thousands(text):
    with pytest.raises(UnreadableFile, match="thousands"):
        read_ink(write("a.csv", text))


def test_three_decimals_throughout_are_decimals():
    assert read_ink(write("a.csv", "x,y\n1.022,2.464\n1.003,2.462")).xy[0].tolist() == [1.022, 2.464]


@pytest.mark.parametrize(("name", "row"), [("a.csv", "junk\n"), ("a.svc", "junk\n"), ("a.inkml", "junk,")])
def test_too_many_points_are_refused_before_any_is_parsed(name, row, monkeypatch):
    monkeypatch.setattr(formats, "MAX_PEN_ROWS", 10)
    with pytest.raises(UnreadableFile, match=r"limit of .* points"):
        read_ink(write(name, row * 11))


@pytest.mark.parametrize("x", [("1,000.5", "2,000"), ("1.000,5", "2.000"), ("1\u00a0000,5", "2\u00a0000")])
def test_thousands_that_leave_no_doubt_are_read(x):
    assert read_ink(write("a.csv", "x;y\nmm;mm\n{};1\n{};2\n```".format(*x))).xy[:, 0].tolist() == [1000.5, 2000]


def test_a_value_that_is_not_finite_names_its_line():
    with pytest.raises(UnreadableFile, match="line 3 has y 'NaN'"):
        read_ink(write("a.csv", "x,y\n1,2\n3,NaN\n"))
