from pathlib import Path

import cv2
import numpy as np
import pytest
from samples import iam_xml, line, named_in, page, write

from scribal.corpora.corpus import load_corpus
from scribal.corpora.forms import handwritten_part
from scribal.corpora.layouts import describe_source, find_manifest
from scribal.corpora.manifest import Sample
from scribal.corpora.splits import split_for
from scribal.errors import ScribalError

CVL_WRITERS = [("0001", "0001-1"), ("0052", "0052-2")]


def found(kind, *paths, root="corpus", layout=None):
    for path in paths:
        write(Path(root, path), "")
    return find_manifest(Path(root), kind, layout)


def labels(manifest, *names):
    return sorted(tuple(getattr(sample, name) for name in names) for sample in manifest.samples)


def test_iam_ondb_lines():
    write("corpus/forms.txt", "# form writer\na01-000u 010\na01-000x 011\n")
    write(
        "corpus/writers.xml",
        '<R><Writer name="010" Gender="Female" WritingType="Left-handed"/><Writer name="011"/></R>',
    )
    names = ("a01-000u-01", "a01-000u-02", "a01-000x-01", "a01-000-01")
    manifest = found("pen", *(f"lineStrokes/a01/a01-000/{name}.xml" for name in names))
    assert labels(manifest, "writer", "document", "gender", "handedness") == [
        ("010", "a01-000u", "female", "left"),
        ("010", "a01-000u", "female", "left"),
        ("011", "a01-000x", "", ""),
    ]
    assert named_in(manifest, "no writer") == ["a01-000"]
    assert len(find_manifest(Path("corpus/lineStrokes"), "pen").samples) == 3


def test_iam_ondb_originals():
    write(
        "corpus/original/a01/a01-000/strokesu.xml",
        iam_xml(line(0), '<General><Form id="a01-000u" writerID="12"/></General>'),
    )
    write("corpus/original/a01/a01-001/strokes.xml", iam_xml(line(1)))
    assert labels(found("pen"), "writer", "document") == [("12", "a01-000u")]


def test_casia_tests_on_the_fixed_page_or_says_that_it_cannot():
    manifest = found("pen", "english1/w1.dta", "english2/w1.dta")
    assert labels(manifest, "path", "split") == [("english1/w1.dta", "train"), ("english2/w1.dta", "test")]
    assert any("page 1 trains" in note.text for note in manifest.notes)
    manifest = found("pen", "english_same/w1.dta", "chinese1/w1.dta", "chinese2/w1.dta", "chinese_same/w1.dta")
    assert [s.path for s in manifest.split("test")] == ["english_same/w1.dta"] and len(manifest.samples) == 3
    assert [s.path for s in found("pen", layout="casia-chinese").split("test")] == ["chinese_same/w1.dta"]


def test_inkml_annotations_label_a_flat_folder():
    write("corpus/a.inkml", '<ink><annotation type="writer">w</annotation><annotation type="hand">L</annotation></ink>')
    assert labels(found("pen", "b.inkml"), "writer", "handedness") == [("", ""), ("w", "left")]


def test_writer_folders_pass_over_stray_files():
    strays = ("ann/notes.txt", "ann/._1.png", "__MACOSX/ann/1.png", ".trash/1.png")
    manifest = found("page", "ann/1_1.png", "bob/letter/1.JPG", "bob/letter/2.jpg", "loose.png", *strays)
    assert labels(manifest, "writer", "document") == [
        ("ann", "ann/1_1.png"),
        ("bob", "bob/letter"),
        ("bob", "bob/letter"),
    ]
    assert named_in(manifest, "outside") == ["loose.png"]


@pytest.mark.parametrize(
    ("root", "paths", "expected"),
    [
        ("x", ["000/a01-000u.png", "001/a01-000x.png"], [("000", "a01-000u"), ("001", "a01-000x")]),
        ("cvl", ["trainset/pages/0001-1.tif", "trainset/lines/0001/0001-1-0.tif"], [("0001", "0001-1")]),
        ("x", ["0002-3-cropped.tif"], [("0002", "0002-3")]),
        ("x", ["0001a_num1.png", "0001bb_2.png"], [("0001", "0001a"), ("0001", "0001b")]),
        ("x", ["full_org/original_3_1.png"], [("3", "full_org/original_3_1.png")]),
        ("QUWI", ["0005_1.jpg", "0005_3.jpg"], [("0005", "0005_1.jpg"), ("0005", "0005_3.jpg")]),
        ("x", ["sentences/a01/a01-000u/a01-000u-s00-00.png"], [("", "a01-000u")]),
        ("x", ["trainset/words/0001/0001-1-0-0-a.tif", "testset/words/0052/0052-2-1-3-b.tif"], CVL_WRITERS),
        ("x", ["trainset/0001-1.png", "testset/0052-2.png"], CVL_WRITERS),
        ("x", ["1_50/0001_1.jpg", "51_100/0051_1.jpg"], [("0001", "1_50/0001_1.jpg"), ("0051", "51_100/0051_1.jpg")]),
        (
            "x",
            ["experimental_dataset_2013/027_1.tif", "icdar2013_benchmarking_dataset/027_1.tif"],
            [("bench027", "bench027_1"), ("exp027", "exp027_1")],
        ),
        ("x", ["AHTD3A0001_Para2_3.tif", "AHTD3A0001_Para2.tif"], [("0001", "0001-2")]),
        ("x", ["w01/a01-000u-00.png"], [("w01", "a01-000u")]),
        ("x", ["a01/a01-000u/a01-000u-00.png"], [("", "a01-000u")]),
        ("x", ["ann/0001a_num1.png", "bob/0002a_num1.png"], [("ann", "0001a"), ("bob", "0002a")]),
        ("x", ["ann/a01-000.png", "bob/1.png"], [("ann", "ann/a01-000.png"), ("bob", "bob/1.png")]),
        ("x", ["2019_1.png"], [("", "2019_1.png")]),
    ],
)
def test_page_corpora_are_recognised(root, paths, expected):
    assert labels(found("page", *paths, root=root), "writer", "document") == expected
    assert describe_source(Path(root))[0] == "page"


def test_icdar2013_reads_gender():
    write("corpus/train_answers.csv", "writer,male\n1,0\n")
    assert labels(found("page", "1_50/0001_1.jpg", "51_100/0051_2.jpg"), "writer", "gender") == [
        ("0001", "female"),
        ("0051", ""),
    ]


def test_iam_words_stand_in_for_missing_forms_and_lines():
    write("corpus/ascii/forms.txt", "a01-000u 000 2 prt\n")
    assert labels(found("page", "words/a01/a01-000u/a01-000u-00-03.png"), "writer", "printed") == [("000", False)]


@pytest.mark.parametrize("boxes", [True, False])
def test_the_prompt_and_name_of_an_iam_form_never_reach_the_cache(boxes):
    writing = page(0, lines=4).clip(10)
    form = np.full((1300, writing.shape[1]), 230, np.uint8)
    form[300 : 300 + len(writing)] = writing
    for row, text in ((150, "A printed prompt"), (1200, "Name: somebody")):
        cv2.putText(form, text, (40, row), 0, 1, 0, 2)
    form[[80, 81, 220, 221, 1120, 1121], 30:-30] = 0
    write("corpus/forms/a01-000u.png", form)
    write("corpus/ascii/forms.txt", "a01-000u 000\n")
    if boxes:
        write("corpus/ascii/lines.txt", f"a01-000u-00 err 154 19 20 300 700 {len(writing)} two words\n")
    corpus = load_corpus(found("page"), "page")
    kept = corpus.read(corpus.samples[0])
    assert kept.min() >= 10 and (kept < 128).sum() > 0.8 * (writing < 128).sum()


def test_an_empty_folder_says_what_was_expected():
    with pytest.raises(ScribalError, match="one folder per writer"):
        found("pen", "scan.png")
    with pytest.raises(ScribalError, match="lineStrokes"):
        found("pen", layout="iam-ondb")
    with pytest.raises(ScribalError, match="Did you mean 'casia'"):
        found("pen", layout="cassia")


def test_iam_with_only_xml_has_its_writers():
    write("corpus/xml/a01-000u.xml", '<form id="a01-000u" writer-id="007"></form>')
    assert labels(found("page", "forms/a01-000u.png"), "writer") == [("007",)]
    assert labels(find_manifest(Path("corpus/forms"), "page"), "writer") == [("007",)]


def test_the_scanned_iams_table_does_not_label_the_whiteboards():
    write("corpus/ascii/forms.txt", "a01-000u 000 2 prt 7 5 52 36\n")
    manifest = found("pen", "lineStrokes/a01/a01-000/a01-000u-01.xml")
    assert labels(manifest, "writer") == [("",)] and any("other people" in note.text for note in manifest.notes)
    write("corpus/original/a01/a01-000/strokesu.xml", iam_xml(line(0), '<Form id="a01-000u" writerID="10012"/>'))
    assert labels(found("pen"), "writer") == [("10012",)]


@pytest.mark.parametrize(
    ("rules", "is_form"),
    [((80, 220, 1120), True), ((80, 220), True), (range(100, 1300, 42), False), ((220,), False), ((), False)],
    ids=["form", "name blanked", "ruled paper", "letterhead", "plain"],
)
def test_a_sheet_is_cropped_as_an_iam_form_only_if_it_has_the_forms_rules(rules, is_form):
    sheet = np.full((1300, 900), 230, np.uint8)
    for row in rules:
        sheet[row : row + 2, 30:-30] = 0
    write("corpus/anna/b12-003.png", sheet), write("corpus/ben/b12-004.png", sheet)
    assert labels(found("page"), "writer", "printed") == [("anna", is_form), ("ben", is_form)]


def test_files_that_a_corpus_does_not_know_are_named():
    assert named_in(found("page", "0001-1-cropped.tif", "0001-2-cropped.tif", "mine.png"), "not named") == ["mine.png"]


@pytest.mark.parametrize("root", ["quwi", "icdar2013"])
def test_both_scripts_are_on_both_sides_of_the_split(root):
    manifest = found("page", *(f"{writer}_{n}.jpg" for writer in (1, 2, 3) for n in (1, 2, 3, 4)), root=root)
    splits = [sample.split for sample in split_for(manifest, "writer").samples]
    assert splits == ["train", "test"] * 4 + ["train", "val"] * 2


def test_ruled_paper_among_forms_is_refused_not_cut_to_one_line():
    sheet = np.full((1300, 900), 230, np.uint8)
    sheet[40::42, 30:-30] = sheet[41::42, 30:-30] = 0
    with pytest.raises(ScribalError, match="rules"):
        handwritten_part(sheet, Sample("a.png", printed=True), Path("a.png"))
