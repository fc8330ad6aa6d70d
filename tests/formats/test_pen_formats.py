from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import as_inkml, casia_dta, iam_xml, line, pen_csv, svc, write

from scribal.errors import UnreadableFile
from scribal.formats import kind_of_sample, read_ink
from scribal.formats.ink import DT

WRITERS = {
    "a.xml": iam_xml,
    "a.DTA": casia_dta,
    "a.inkml": as_inkml,
    "a.svc": svc,
    "a.TXT": partial(svc, hovering=False),
    "a.csv": pen_csv,
}


def inkml(body):
    return read_ink(write("a.inkml", f'<ink xmlns="http://www.w3.org/2003/InkML">{body}</ink>'))


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_ink_with_y_downward(name):
    written = line(0)
    ink = read_ink(write(name, WRITERS[name](written)))
    np.testing.assert_allclose(ink.xy - ink.xy[0], (written.xy - written.xy[0]) * 100, atol=1)
    np.testing.assert_array_equal(ink.starts_stroke, written.starts_stroke)
    # IAM's clock stands at 1.7e7 s, where float32 has steps of two seconds.
    np.testing.assert_allclose(ink.points()[1:, DT], np.diff(written.seconds), atol=0.011)


def test_inkml_difference_coding():
    ink = inkml("""<trace>1125 18432,'23'43,"7"-8,3-5,!1 !2</trace>""")
    assert ink.xy.tolist() == [[1125, 18432], [1148, 18475], [1178, 18510], [1211, 18540], [1, 2]]
    assert ink.seconds is None


def test_inkml_contexts_give_each_trace_its_channels_and_units():
    ink = inkml(
        """<definitions>
        <context xml:id="a"><traceFormat><channel name="Y"/><channel name="X"/></traceFormat></context>
        <context xml:id="b"><inkSource><traceFormat><channel name="X"/><channel name="Y"/></traceFormat>
          <channelProperties><channelProperty channel="Y" name="resolution" value="4"/></channelProperties>
        </inkSource></context></definitions>
        <trace contextRef="#a">1 2</trace><trace type="penUp">9 9</trace>
        <traceGroup contextRef="#b"><trace>3 8</trace></traceGroup>"""
    )
    assert ink.xy.tolist() == [[2, 1], [3, 2]]


def test_inkml_with_more_channels_than_values():
    channels = '<traceFormat><channel name="X"/><channel name="Y"/><channel name="T"/></traceFormat>'
    assert inkml(f"{channels}<trace>1 2, 3 4</trace><trace/>").xy.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("body", ["", "<trace>1</trace>", "<trace>1 two</trace>", "<trace>1 1e999</trace>", "<trace>"])
def test_broken_inkml_is_refused_by_name(body):
    with pytest.raises(UnreadableFile, match=r"a\.inkml"):
        inkml(body)


def test_xml_entities_are_not_followed():
    other = write("other.txt", "1 2, 3 4").resolve()
    path = write("a.inkml", f'<!DOCTYPE ink [<!ENTITY e SYSTEM "{other.as_uri()}">]><ink><trace>&e;</trace></ink>')
    with pytest.raises(UnreadableFile, match="plain"):
        read_ink(path)


@pytest.mark.parametrize("name", WRITERS)
@given(cut=st.floats(0, 0.99), place=st.floats(0, 0.99), junk=st.binary(min_size=1, max_size=4))
def test_cut_files_are_refused_and_altered_ones_never_crash(name, cut, place, junk):
    content = write(name, WRITERS[name](line(0))).read_bytes()
    if name != "a.csv":  # which has no count and no closing line
        with pytest.raises(UnreadableFile):
            read_ink(write(name, content[: int(cut * len(content))]))
    start = int(place * len(content))
    try:
        assert np.isfinite(read_ink(write(name, content[:start] + junk + content[start + len(junk) :])).xy).all()
    except UnreadableFile as error:
        assert name in str(error)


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


def test_notes_and_metadata_are_strays_but_an_empty_sample_is_not():
    strays = {
        "a.txt": "12\nletters in all",
        "a.csv": "path,x\n",
        "b.csv": "name,box\n",
        "a.xml": "<mets><file/></mets>",
    }
    assert not any(kind_of_sample(write(name, text)) for name, text in strays.items())
    assert kind_of_sample(write("b.xml", "")) == kind_of_sample(write("b.txt", svc(line(0)))) == "pen"
