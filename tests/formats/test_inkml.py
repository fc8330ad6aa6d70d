import numpy as np
import pytest
from samples import write

from scribal.errors import UnreadableFile
from scribal.formats import read_ink


def inkml(body):
    return read_ink(write("a.inkml", f'<ink xmlns="http://www.w3.org/2003/InkML">{body}</ink>'))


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


def channels(names, attributes=""):
    return f"<traceFormat {attributes}>" + "".join(f'<channel name="{name}"/>' for name in names) + "</traceFormat>"


def strokes(ink):
    return [stroke[:, 0].tolist() for stroke in np.split(ink.xy, np.flatnonzero(ink.starts_stroke)[1:])]


@pytest.mark.parametrize(("name", "on", "off"), [("S", "T", "F"), ("S", "1", "0"), ("F", "0.5", "0")])
def test_points_in_the_air_are_no_ink(name, on, off):
    trace = f"<trace>1 1 {on}, 2 1 *, 3 1 {off}, 4 1 {on}</trace><trace>5 1 {off}</trace>"
    assert strokes(inkml(channels(["X", "Y", name]) + trace)) == [[1, 2], [4]]


def test_a_device_with_no_force_writes_zeros():
    assert strokes(inkml(channels("XYF") + "<trace>1 1 0, 2 1 0</trace>")) == [[1, 2]]


def test_an_intermittent_switch_holds_until_it_changes():
    declared = channels("XY").replace("</", '<intermittentChannels><channel name="S"/></intermittentChannels></')
    assert strokes(inkml(declared + "<trace>1 1, 2 1 T, 3 1, 4 1 F, 5 1 ?, 6 1 T</trace>")) == [[2, 3], [6]]


@pytest.mark.parametrize("times", [(0, 10), (500, 510)], ids=["from the trace's start", "running on"])
def test_time_offsets_place_the_traces(times):
    second = '<trace timeOffset="500">3 1 {}, 4 1 {}</trace>'.format(*times)
    ink = inkml(channels("XYT") + '<trace timeOffset="0">1 1 0, 2 1 10</trace>' + second)
    np.testing.assert_allclose(ink.seconds, [0, 0.01, 0.5, 0.51])


def test_timestamps_place_the_contexts():
    ink = inkml(
        f"""<context>{channels("XYT")}<timestamp xml:id="a" timeString="2020-01-01T00:00:00Z"/></context>
        <trace>1 1 0</trace><context><timestamp timestampRef="#a" timeOffset="2000"/></context><trace>2 1 0</trace>"""
    )
    assert ink.seconds.tolist() == [0, 2]


def test_contexts_and_groups_are_inherited_through_any_depth():
    ink = inkml(
        f"""<definitions><context xml:id="plain">{channels("XY")}</context>{channels("TXY", 'xml:id="f"')}
        <context xml:id="a" traceFormatRef="#f"/><context xml:id="b" contextRef="#a"/>
        <context xml:id="c" contextRef="#b"/></definitions>
        <traceGroup contextRef="#c"><traceGroup><trace>10 1 2</trace></traceGroup></traceGroup>"""
    )
    assert ink.xy.tolist() == [[1, 2]] and ink.seconds.tolist() == [0.01]


def test_a_source_gives_its_resolution_to_a_format_beside_it():
    ink = inkml(
        f"""<definitions>{channels("YX", 'xml:id="f"')}<inkSource xml:id="s">{channels("XY")}<channelProperties>
        <channelProperty channel="Y" name="resolution" value="4"/></channelProperties></inkSource>
        <context xml:id="c" traceFormatRef="#f" inkSourceRef="#s"/></definitions>
        <trace contextRef="#c">8 1</trace><trace contextRef="#DefaultContext">5 6</trace>"""
    )
    assert ink.xy.tolist() == [[1, 2], [5, 6]]


@pytest.mark.parametrize(
    ("views", "expected"),
    [
        ('<traceView traceDataRef="#g"/>', [[1, 2, 3], [4, 5, 6]]),
        ('<traceView traceDataRef="#a" from="2"/>', [[2, 3]]),
        ('<traceView traceDataRef="#g" from="1:3" to="2:2"/>', [[3], [4, 5]]),
        ('<traceView traceDataRef="#g" from="2:2" to="2:2"/>', [[5]]),
        ('<traceGroup><traceView traceDataRef="#a"/><traceView traceDataRef="#a" to="2"/></traceGroup>', [[1, 2, 3]]),
        ('<trace xml:id="t">9 1</trace><traceView traceDataRef="#t"/>', [[9]]),
    ],
)
def test_views_show_defined_traces_once(views, expected):
    group = '<traceGroup xml:id="g"><trace xml:id="a">1 1, 2 1, 3 1</trace><trace>4 1, 5 1, 6 1</trace></traceGroup>'
    assert strokes(inkml(f"<definitions>{group}</definitions>{views}")) == expected


def test_hexadecimal_values():
    assert inkml("<trace>#1F #A, -#10 3</trace>").xy.tolist() == [[31, 10], [-16, 3]]


def test_continuations_are_one_stroke():
    ink = inkml(
        """<trace xml:id="a" continuation="begin">1 1, 2 1</trace><trace>9 9</trace>
        <trace xml:id="b" continuation="middle" priorRef="#a">'2 '0</trace>
        <trace continuation="end" priorRef="#b">7 1</trace>"""
    )
    assert strokes(ink) == [[1, 2, 4, 7], [9]]


@pytest.mark.parametrize(
    "body",
    [
        '<context xml:id="a" contextRef="#a"/><trace>1 1</trace>',
        '<definitions><trace>1 1</trace></definitions><traceView xml:id="v" traceDataRef="#v"/>',
    ],
)
def test_references_in_a_circle_are_refused(body):
    with pytest.raises(UnreadableFile, match="circle"):
        inkml(body)
