import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from samples import named_in, write

from scribal.corpora.layouts import find_manifest
from scribal.corpora.manifest import Sample, read_manifest
from scribal.corpora.names import writer_key
from scribal.errors import ScribalError
from scribal.files import write_csv

CLEAN = "path,writer,split,gender\na/1.xml,007,train,F\nb/1.xml,7,test,M\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "My scans, 2020\n,,,\n" + CLEAN.replace("\n", "\n\n") + ",,,\n",
        ' Path , WRITER,Split,Gender,notes\n"a\\1.xml", 007 ,Train,female,"x, y"\nb/1.xml,7,TEST,Male\n',
    ],
)
def test_spreadsheet_habits_change_nothing(text):
    assert read_manifest(write("m.csv", text)).samples == [
        Sample("a/1.xml", "007", split="train", gender="female"),
        Sample("b/1.xml", "7", split="test", gender="male"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("path", "name"), "'path' column"),
        (CLEAN.replace("writer", "writter"), "'writter'"),
        (CLEAN.replace("test", "tset"), "line 3 has split 'tset'"),
        (CLEAN.replace("007", "Doe, Jane"), "line 2 has more cells"),
        (CLEAN.replace("split", "Writer"), "two columns"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_ambiguous_manifests_name_the_cause(content, cause):
    with pytest.raises(ScribalError, match=cause):
        read_manifest(write("m.csv", content))


def test_contradictions_are_named_and_left_out():
    rows = """path,writer,document,split,gender
    twice.xml,a,,train,
    twice.xml,b,,train,
    1.xml,a,shared,train,
    2.xml,b,shared,train,
    3.xml,a,straddles,train,
    4.xml,a,straddles,test,
    5.xml,c,d,train,F
    5.xml,c,d,train,F
    6.xml,,d,,M
    7.xml,e,,train,F
    8.xml,e,,train,"""
    manifest = find_manifest(write("m.csv", rows), "pen")
    assert [(s.path, s.writer, s.split, s.gender) for s in manifest.samples] == [
        ("5.xml", "c", "train", ""),
        ("6.xml", "c", "train", ""),
        ("7.xml", "e", "train", "female"),
        ("8.xml", "e", "train", "female"),
    ]
    assert [name for note in manifest.notes for name in note.names] == ["twice.xml", "shared", "straddles", "c"]
    assert named_in(manifest, "gender") == ["c"]


@pytest.mark.parametrize(
    "rows",
    [
        'a.png,"anna,\nb.png,ben,\nc.png,cleo,\n',
        'a.png,"anna,\nb.png,"ben",\n',
        'a.png,anna,"\nb.png,ben,"\n',
        'a.png,"anna,',
        'a.png,"anna,\n' + "b.png,ben,\n" * 20_000,
    ],
    ids=["to the end", "closed by the next", "ditto marks", "last row", "long"],
)
def test_an_unclosed_quote_names_its_line(rows):
    with pytest.raises(ScribalError, match="line 3 opens a quote"):
        read_manifest(write("m.csv", "path,writer,notes\nz.png,zoe,\n" + rows))


def test_quotes_that_are_meant_are_read():
    text = 'path,writer,notes\na.png,"Berg, Anna" ,"faded,\nsee b.png, too"\nb.png,Ben "Doc" Lee,5" wide\n'
    assert [s.writer for s in read_manifest(write("m.csv", text)).samples] == ["Berg, Anna", 'Ben "Doc" Lee']


def test_rows_with_no_path_are_failures():
    manifest = read_manifest(write("m.csv", "path,writer\na.png,anna\n,ben\n"))
    assert len(manifest.samples) == 1 and len(manifest.failures) == 1
    assert "m.csv: line 3 has no path" in str(manifest.failures[0])


def test_a_workbook_is_called_one():
    with pytest.raises(ScribalError, match=r"workbook.*CSV UTF-8"):
        find_manifest(write("m.xlsx", b"PK\x03\x04"), "page")


@pytest.mark.parametrize("column", ["sender", "written", "writer_age", "document type", "forger", "comment"])
def test_a_column_near_one_of_ours_may_be_the_users_own(column):
    assert read_manifest(write("m.csv", f"path,{column}\na.png,Uncle Tom\n")).samples == [Sample("a.png")]


@pytest.mark.parametrize(
    ("column", "cell"), [("gendre", "F"), ("spilt", "test"), ("writer_id", "7"), ("documnet", "d")]
)
def test_real_typos_are_caught(column, cell):
    with pytest.raises(ScribalError, match=column):
        read_manifest(write("m.csv", f"path,{column}\na.png,{cell}\n"))


def two_pages(name):
    Image.new("L", (8, 8)).save(name, save_all=True, append_images=[Image.new("L", (8, 8))])


def test_pages_boxes_and_hands_of_one_file_are_different_samples():
    two_pages("a.tif")
    rows = 'a.tif,a,1,,\na.tif,b,2.0,,\nb.png,c,,1 2 30 40,\nb.png,d,,"[5, 2, 30, 40]",\nb.png,e,,,0\nb.png,f,,,1\n'
    manifest = find_manifest(write("m.csv", "path,writer,page,box,hand_number\n" + rows), "page")
    assert [sample.id for sample in manifest.samples] == [
        "a.tif#page=1",
        "a.tif#page=2",
        "b.png#box=1,2,30,40",
        "b.png#box=5,2,30,40",
        "b.png#hand=0",
        "b.png#hand=1",
    ]
    assert all(sample.document == sample.id for sample in manifest.samples) and not manifest.notes
    assert manifest.samples[2].box == (1, 2, 31, 42)


def test_an_archives_own_boxes_and_pages_change_nothing():
    manifest = read_manifest(write("m.csv", "path,box,page\na.png,14,17\nb.png,Box 15,12r\n"))
    assert manifest.samples == [Sample("a.png"), Sample("b.png")]
    assert named_in(manifest, "not used") == ["page", "box"]


@pytest.mark.parametrize(("column", "good", "bad"), [("box", "0 0 5 5", "0 0 5"), ("page", "1", "0")])
def test_one_bad_pick_among_good_ones_names_its_line(column, good, bad):
    two_pages("a.tif")
    with pytest.raises(ScribalError, match=f"line 3 has {column}"):
        read_manifest(write("m.csv", f"path,{column}\na.tif,{good}\na.tif,{bad}\n"))


@given(st.from_regex(r"[-=+@]?[a-z'\",;]{1,6}", fullmatch=True))
def test_a_manifest_that_we_wrote_reads_back(name):
    write_csv(Path("m.csv"), ["path", "writer"], [[f"{name}.png", name]])
    assert read_manifest(Path("m.csv")).samples == [Sample(f"{name}.png", name)]


def test_spellings_of_one_name_are_one_writer():
    names = ["jos\u00e9 berg", "Jose\u0301 Berg", "Jos\u00e9\u00a0Berg", "JOS\u00c9  BERG", "Jose Berg", "007", "7"]
    rows = "".join(f"{number}.png,{name}\n" for number, name in enumerate(names))
    manifest = read_manifest(write("m.csv", "path,writer\n" + rows))
    assert [sample.writer for sample in manifest.samples] == ["Jos\u00e9 Berg"] * 4 + names[4:]
    assert named_in(manifest, "one writer") == ["Jos\u00e9 Berg"]
    assert writer_key("O\u2019Neil\u2011Lee") == writer_key("O'Neil-Lee")


@given(st.text())
def test_a_writers_key_survives_other_spellings(name):
    assert writer_key(name) == writer_key(unicodedata.normalize("NFD", name)) == writer_key(f" {name}\u00a0")


def test_numbers_and_gaps_as_pandas_writes_them():
    text = "path,Hand Number,forged\na.png,1.0,0.0\nb.png,NaN,1.0\n"
    assert read_manifest(write("m.csv", text)).samples == [Sample("a.png", hand_number=1), Sample("b.png", forged=True)]


def test_a_file_and_a_page_of_it_under_two_writers_contradict_each_other():
    rows = ["a.pdf,anna,,", "a.pdf,ben,2,", "a.pdf,anna,3,", "b.pdf,anna,,", "b.pdf,ben,2,0 0 90 40"]
    manifest = find_manifest(write("m.csv", "\n".join(["path,writer,page,box", *rows])), "page")
    assert named_in(manifest, "different labels") == ["a.pdf", "a.pdf#page=2"]
    assert len(manifest.samples) == 3
