import pytest
from samples import named_in, write

from scribal.corpora.layouts import find_manifest
from scribal.corpora.manifest import Sample, read_manifest
from scribal.errors import ScribalError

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
