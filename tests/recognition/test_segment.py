import shutil
from pathlib import Path

import numpy as np
import pytest
from samples import as_inkml, line, page, write

from scribal.errors import UnreadableFile
from scribal.formats.page_xml import read_layout
from scribal.pages import rescans

ALTO = """<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Layout><Page WIDTH="{}" HEIGHT="{}"><PrintSpace>
<TextBlock><TextLine HPOS="{}" VPOS="{}" WIDTH="{}" HEIGHT="{}"/></TextBlock></PrintSpace></Page></Layout></alto>"""


def boxes(answer):
    return np.array([region["box"] for region in answer["regions"]])


def test_lines_are_boxed_in_the_files_own_pixels_and_a_blank_page_is_no_error(run):
    image = page(0, lines=3)
    write("pages/a.png", image)
    write("pages/b.png", rescans.turned(image, 2))
    write("pages/c.png", np.full((300, 300), 240, np.uint8))
    upright, turned, blank = run("segment pages")
    assert [region["hand"] for region in upright["regions"]] == [0, 0, 0]
    assert round(turned["rotation"] / 90) == 2
    corners = image.shape[::-1] - boxes(turned)[:, :2] - boxes(turned)[:, 2:]
    assert np.abs(corners - boxes(upright)[:, :2]).max() < 6
    assert blank == {"path": "pages/c.png", "rotation": 0, "regions": [], "reason": "there is no handwriting"}


def test_a_box_a_hand_and_the_whole_page_overrule_what_is_found(run):
    first, second = page(0, lines=5), page(1, lines=5)
    write("two.png", rescans.two_hands(first, second))
    (found,) = run("segment two.png")
    assert run("segment two.png --hand 1")[0]["regions"] == [own for own in found["regions"] if own["hand"] == 1]
    assert "no hand 2" in run("segment two.png --hand 2")[0]["reason"]
    (below,) = run(f"segment two.png --box 0,{len(first)},9999,9999")
    assert len(below["regions"]) == 5
    assert boxes(below)[:, 1].min() > len(first)
    assert len(run("segment two.png --whole-page")[0]["regions"]) == 1


def test_the_lines_of_an_alto_file_are_used_when_asked_for(run):
    image = page(0, lines=3)
    write("a.png", image)
    middle = boxes(run("segment a.png")[0])[1]
    assert len(run("segment a.png --layout")[0]["regions"]) == 3
    write("a.xml", ALTO.format(*(2 * np.array([*image.shape[::-1], *middle]))))  # of a larger scan
    assert np.abs(boxes(run("segment a.png --layout")[0]) - middle).max() < 6
    assert len(run("segment a.png")[0]["regions"]) == 3
    write("a.xml", "<alto")
    assert "a.xml: not a whole ALTO or PAGE file" in run("segment a.png --layout", status=2)


def test_page_xml_is_read_back_and_never_replaces_the_users_files(run):
    write("scans/a.png", page(0, lines=3))
    shutil.copy("scans/a.png", "scans/a.tif")
    found, _ = run("segment scans --page-xml scans/page")
    assert sorted(path.name for path in Path("scans/page").iterdir()) == ["a (2).xml", "a.xml"]
    assert len(read_layout("scans/page/a.xml").lines) == 3
    assert np.abs(boxes(run("segment scans/a.png --layout")[0]) - boxes(found)).max() < 8
    run("segment scans/a.png --page-xml scans/page")
    edited = Path("scans/page/a.xml").read_text().replace("hand0_line1", "the_date")
    write("scans/page/a.xml", edited)
    assert "would be lost" in run("segment scans/a.png --page-xml scans/page", status=2)
    assert Path("scans/page/a.xml").read_text() == edited


def test_the_report_outlines_each_line_and_bad_files_are_named(run):
    write("<b>.png", page(0, lines=3))
    write("pen.inkml", as_inkml(line(0)))
    write("broken.png", b"?")
    answers = run("segment '<b>.png' pen.inkml broken.png --report r.html", status=1)
    assert ["error" in answer for answer in answers] == [False, True, True]
    report = Path("r.html").read_text()
    assert report.count("<polygon") == 3
    assert "<b>" not in report


def test_the_pages_of_a_document_are_answered_one_by_one(run):
    for sheet in range(2):
        write(f"{sheet}.png", page(0, sheet))
    write("m.csv", "path,document\n0.png,letter\n1.png,letter\n")
    answers = run("segment m.csv")
    assert [(own["path"], own["document"], len(own["regions"])) for own in answers] == [
        ("0.png", "letter", 2),
        ("1.png", "letter", 2),
    ]


@pytest.mark.parametrize("size", ["0", "nan", "wide"])
def test_a_layout_without_a_size_is_refused(size):
    with pytest.raises(UnreadableFile, match="export it again"):
        read_layout(write("a.xml", ALTO.format(size, 100, 0, 0, 10, 10)))
