"""Every file of a SOURCE is answered, named as failed, or counted as passed over, and is read as it is."""

import csv
import os
import shutil
import unicodedata
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import page, write

from scribal.recognition.examiner import Examiner
from scribal.recognition.gallery.contents import Gallery


def writers_in(run, gallery="g"):
    return {own["writer"]: own["documents"] for own in run(f"inspect {gallery}")["writers"]}


def vector(source, **choices):
    return Examiner(model="rootsift", **choices).embed(source)[0]["vector"]


def test_each_file_of_a_folder_is_answered_failed_or_counted(run, jot):
    jot("pile/a.inkml", 0)
    write("pile/cut.inkml", "<ink><trace>")
    write("pile/notes.txt", "from the attic")
    write("pile/.DS_Store", "")
    Path("pile/loop").symlink_to("loop")
    answers = run("embed pile out.npz", 1)
    assert {answer["path"]: "error" in answer for answer in answers} == {
        "pile/a.inkml": False,
        "pile/cut.inkml": True,
        "pile/loop": True,
    }
    assert "Passed over in pile" in run.notes and "(2): .DS_Store, notes.txt" in run.notes


def test_rows_without_a_path_and_folders_that_cannot_be_opened_are_named(run, jot, monkeypatch):
    jot("known/anna/0.inkml", 0)
    jot("known/ben/0.inkml", 1)
    write("m.csv", "path,writer\nknown/anna/0.inkml,anna\n,ben\n")
    assert "line 3 has no path" in run("enroll m.csv --gallery g", 1)["failed"][0]["error"]
    write("m.csv", 'path,writer\nknown/anna/0.inkml,"anna\nknown/ben/0.inkml,ben\n')
    assert "quot" in run("enroll m.csv --gallery g", 2)

    def scandir(path, original=os.scandir):
        if Path(path).name == "ben":
            raise PermissionError(13, "Permission denied")
        return original(path)

    monkeypatch.setattr(os, "scandir", scandir)
    assert "known/ben: the folder cannot be opened" in run("enroll known --gallery g", 1)["failed"][0]["error"]


def test_forged_and_contradictory_rows_are_not_enrolled(run, jot):
    for number in range(6):
        jot(f"{number}.inkml", number)
    shutil.copy("5.inkml", "copy.inkml")
    rows = [
        "0.inkml,anna,,0",
        "1.inkml,anna,,1",
        "2.inkml,anna,,",
        "2.inkml,ben,,",
        "3.inkml,anna,d,",
        "4.inkml,ben,d,",
    ]
    write("m.csv", "\n".join(["path,writer,document,forged", *rows, "5.inkml,cleo,,", "copy.inkml,dev,,"]))
    summary = run("enroll m.csv --gallery g", 1)
    assert [Path(failure["path"]).stem for failure in summary["failed"]] == ["2", "3", "4", "5", "copy"]
    assert "forged, and so not enrolled (1): 1.inkml" in run.notes
    assert writers_in(run) == {"anna": 1}


def test_a_sheets_files_stay_one_document_under_a_given_writer(run, jot):
    for sheet in range(2):
        for number in range(3):
            jot(f"known/anna/sheet{sheet}/{number}.inkml", 0, sheet, number)
    run("enroll known --gallery g")
    run("enroll known/anna --writer anna --gallery given")
    assert writers_in(run, "given") == writers_in(run) == {"anna": 2}
    assert run("enroll known --unnamed --gallery pile")["documents"] == 6


def test_a_files_name_never_changes_what_is_read(run):
    ruled = np.full((1500, 1000), 255, np.uint8)
    writing = page(0, lines=3)[:, :1000]
    ruled[: len(writing), : writing.shape[1]] = writing
    ruled[100::42] = 90
    write("known/anna/b12-003.png", ruled)
    write("letter.png", ruled)
    run("enroll known --gallery g --model rootsift")
    with Gallery.load(Path("g")) as gallery:
        enrolled = gallery.embeddings(gallery.entries_of("anna")).vectors[0]
    assert np.array_equal(enrolled, vector("letter.png")) and np.array_equal(enrolled, vector("known/anna"))


def test_two_names_for_one_hand_are_pointed_out_and_leave_the_threshold_alone(run, jot):
    for writer, sheet, number in product(range(8), range(2), range(3)):
        jot(f"known/scribe{writer}/{sheet}/{number}.inkml", writer, sheet, number)
        jot(f"again/copyist/{sheet}/{number}.inkml", 3, sheet + 2, number)
    jot("q.inkml", 1, 9)
    assert run("enroll known --gallery g")["same_hand"] == []
    (before,) = run("identify q.inkml --gallery g")
    assert run("enroll again --gallery g")["same_hand"] == [["copyist", "scribe3"]]
    (after,) = run("identify q.inkml --gallery g")
    assert after["candidates"][0]["writer"] == "scribe1"
    assert after["threshold"] == pytest.approx(before["threshold"], abs=0.05)


def test_spellings_of_one_name_are_one_writer(run, jot):
    spellings = ["José Berg", unicodedata.normalize("NFD", "José Berg"), "josé berg", "José\u00a0Berg "]
    for sheet, name in enumerate(spellings):
        Examiner("g").enroll(jot(f"{sheet}.inkml", 0, sheet), writer=name)
    assert writers_in(run) == {"José Berg": 4}
    assert run("remove 'JOSÉ BERG' --gallery g")["removed"] == 4


@pytest.mark.skipif(os.name != "posix", reason="only there can a name be any bytes")
def test_a_folder_whose_name_is_not_unicode_is_a_writer_like_another(run, jot):
    jot(os.fsdecode(b"known/Jos\xe9/0.inkml"), 0)
    assert [run("enroll known --gallery g")["added"] for _ in range(2)] == [1, 0]


def test_a_document_with_an_unreadable_file_is_enrolled_only_after_its_repair(run, jot, known):
    jot("more/dev/letter/1.inkml", 3, 0, 0)
    write("more/dev/letter/2.inkml", "<ink><trace>")
    assert "2.inkml" in run("enroll more --gallery g", 2)
    jot("more/dev/letter/2.inkml", 3, 0, 1)
    run("enroll more --gallery g")
    assert writers_in(run)["dev"] == 1


def test_advice_names_the_true_cause(run, known):
    write("m.xlsx", b"PK\3\4")
    assert "CSV" in run("enroll m.xlsx --gallery g", 2)
    assert "is a gallery" in run("identify g --gallery g", 2)
    assert "Did you mean 'rootsift'" in run("cluster known --model rootsifd", 2)
    known.rename("writers.gallery")
    assert run("enroll known --gallery writer.gallery")["created"]
    assert "If you meant writers.gallery" in run.notes


def test_the_table_of_hands_can_be_enrolled_from_any_folder(run, known):
    run("cluster known --csv tables/hands.csv")
    assert "a 'writer' column" in run("enroll tables/hands.csv --gallery new", 2)
    table = Path("tables/hands.csv")
    table.write_text(table.read_text().replace("cluster", "writer", 1))
    assert run("enroll tables/hands.csv --gallery new")["added"] == len(list(csv.DictReader(table.open()))) == 6


def test_a_page_or_a_box_is_picked_on_the_command_line_or_in_a_manifest(run):
    first, second = page(1, lines=3), page(2, lines=3)
    Image.fromarray(first).save("two.tif", save_all=True, append_images=[Image.fromarray(second)])
    write("crop.png", second[20:220, 10:710])
    write("m.csv", "path,page,box\ntwo.tif,2,10 20 700 200\n")
    expected = vector("crop.png")
    assert np.array_equal(vector("two.tif", page=2, box=(10, 20, 700, 200)), expected)
    assert np.array_equal(vector("m.csv", page=1), expected)
    label = {"path": "two.tif", "page": 2, "box": [10, 20, 700, 200]}
    assert run("embed two.tif out.npz --page 2 --box 10,20,700,200 --model rootsift") == [label]
    assert "no page 3" in run("embed two.tif out.npz --page 3", 2)
    assert "not a box" in run("embed two.tif out.npz --box 1,2,3", 2)


def test_methods_are_listed(run):
    methods = run("methods")
    assert {"name": "rootsift", "kind": "page", "trains": False} in methods
    assert {"name": "posm_writer", "kind": "pen", "trains": True} in methods
