import csv
import hashlib
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import as_inkml, line, page, pen_csv, write, writer_folders

from scribal.cli import main
from scribal.methods.posm.networks import Reconstructor
from scribal.methods.sherlock.encoder import PageEncoder
from scribal.recognition.bundle import save_bundle
from scribal.recognition.examiner import Examiner
from scribal.recognition.gallery.contents import Gallery


def scan(path, writer, sheet):
    return write(path, page(writer, sheet, lines=4))


@pytest.fixture(scope="module")
def enrolled(tmp_path_factory):
    root = tmp_path_factory.mktemp("enrolled")
    for writer in range(12):
        for sheet in range(2):
            scan(root / f"known/w{writer}/{sheet}.png", writer, sheet)
    Examiner(root / "g").enroll(root / "known")
    return root


@pytest.fixture
def scribal(enrolled, capsys):
    """Runs a command beside a copy of the gallery `g`, and gives its JSON or, on exit 2, its error."""
    shutil.copytree(enrolled, ".", dirs_exist_ok=True)

    def call(command, status=0):
        assert main([*command.split(), "--json"]) == status, capsys.readouterr().err
        output = capsys.readouterr()
        return output.err if status == 2 else json.loads(output.out)

    return call


def test_identify_names_known_writers_and_not_strangers(scribal):
    scan("q/a.png", 3, 2), scan("q/b.png", 40, 0), write("q/notes.txt", "from the attic"), write("q/Thumbs.db", "")
    known, stranger = scribal("identify ./q --gallery g")
    assert (known["path"], known["writer"], stranger["writer"]) == ("./q/a.png", "w3", None)
    scores = [candidate["score"] for candidate in stranger["candidates"]]
    assert len(scores) == 5 and scores == sorted(scores, reverse=True)


def test_bad_files_are_named_and_the_rest_answered(scribal):
    scan("a.png", 3, 2), write("cut.png", "x"), write("blank.png", np.full((99, 99), 255, np.uint8))
    write("pen.inkml", as_inkml(line(0))), write("empty.csv", "")
    good, blank, *bad = scribal("identify a.png blank.png cut.png pen.inkml gone.png empty.csv --gallery g", 1)
    assert good["writer"] == "w3" and "error" not in good
    assert blank["decision"] == "no_handwriting" and blank["reason"] and "error" not in blank
    for answer, cause in zip(bad, ("not a whole", "cannot be compared", "no such file", "no header"), strict=True):
        assert answer["writer"] is None and cause in answer["error"] and answer["path"] in answer["error"]
    assert "pen files cannot be compared with pages" in scribal("identify pen.inkml --gallery g", 2)


@pytest.mark.parametrize("name", ["two.tif", "two.pdf"])
def test_each_page_of_a_file_gets_an_answer(name, scribal):
    first, second = (Image.fromarray(page(writer, 2, lines=4)) for writer in (1, 2))
    first.save(name, save_all=True, append_images=[second], resolution=150)
    assert [(a["page"], a["writer"]) for a in scribal(f"identify {name} --gallery g")] == [(1, "w1"), (2, "w2")]
    assert scribal(f"inspect {name}")["pages"] == 2
    assert "holds 2" in scribal(f"verify {name} {name} --gallery g", 2)


def test_a_manifests_documents_get_one_answer_each(scribal):
    scan("1.png", 4, 2), scan("2.png", 4, 3), scan("3.png", 5, 2)
    write("m.csv", "Path;Document;Split\n1.png;letter;test\n2.png;letter;test\n3.png;;test\ngone.png;;train\n")
    answers = scribal("identify m.csv --split Test --gallery g")
    assert [(a["path"], a.get("document"), a["writer"]) for a in answers] == [
        ("1.png", "letter", "w4"),
        ("3.png", None, "w5"),
    ]
    assert "no rows with split" in scribal("identify m.csv --split val --gallery g", 2)


def test_verify_gives_a_ratio_or_a_reason(scribal):
    scan("a.png", 30, 0), scan("b.png", 30, 1), scan("c.png", 31, 0), write("blank.png", np.zeros((9, 9), np.uint8))
    same, different = (scribal(f"verify a.png {other} --gallery g") for other in ("b.png", "c.png"))
    assert same["log10_lr"] > 0 > different["log10_lr"] and same == scribal("verify b.png a.png --gallery g")
    assert scribal("verify known/w1/0.png known/w1/1.png --gallery g")["log10_lr"] > 0.5
    for other, reason in (("a.png", "same piece"), ("blank.png", "no handwriting")):
        answer = scribal(f"verify a.png {other} --gallery g --report r.html")
        assert answer["log10_lr"] is None and reason in answer["reason"]


def test_a_grown_gallery_is_the_one_enrolled_at_once(scribal):
    shutil.move("known/w7", "w7"), Path("later").mkdir(), shutil.move("w7", "later")
    scribal("enroll known --gallery grown")
    assert scribal("enroll later --gallery grown")["writers"] == 12
    scan("a.png", 7, 2)
    assert scribal("identify a.png --gallery grown") == scribal("identify a.png --gallery g")
    again = scribal("enroll later --gallery grown")
    assert (again["added"], again["already_enrolled"], again["documents"]) == (0, 2, 24)


def test_enroll_points_out_odd_pages_and_refuses_copies_under_another_name(scribal):
    scan("more/w0/odd.png", 50, 0), scan("more/w1/copy.png", 2, 0), scan("more/loose.png", 51, 0)
    summary = scribal("enroll more --gallery g", 1)
    assert summary["mismatched"] == [{"path": "more/w0/odd.png", "writer": "w0"}]
    assert [failure["path"] for failure in summary["failed"]] == ["more/loose.png", "more/w1/copy.png"]
    assert "--writer" in scribal("enroll known/w1 --gallery g", 2)


def test_a_removed_writer_leaves_no_trace(scribal):
    with Gallery.load(Path("g")) as gallery:
        previews = [gallery.stored("handwriting", entry)[999:1099] for entry in gallery.entries_of("w11")]
    write(".draft-12345678.g", "left by a kill")
    assert scribal("remove w11 --gallery g")["removed"] == 2
    content = Path("g").read_bytes()
    assert (
        b"w11/" not in content
        and not any(preview in content for preview in previews)
        and not list(Path().glob(".draft*"))
    )
    assert "no writer 'w11'" in scribal("remove w11 --gallery g", 2)
    for writer in range(11):
        scribal(f"remove w{writer} --gallery g")
    assert "no writers" in scribal("identify known --gallery g", 2)
    assert scribal("enroll known --gallery g")["writers"] == 12


def test_nothing_of_the_users_is_overwritten(scribal):
    picture = scan("new/x/a.png", 20, 0).read_bytes()
    assert "not a whole gallery" in scribal("enroll known --gallery new/x/a.png", 2)
    assert "must end in" in scribal("identify known --gallery g --csv new/x/a.png", 2)
    write("m.csv", "path\nnew/x/a.png\n")
    assert "one of the inputs" in scribal("identify m.csv --gallery g --csv m.csv", 2)
    assert Path("new/x/a.png").read_bytes() == picture


def test_reports_and_tables_keep_names_as_text(scribal):
    scan("new/=<i>/a.png", 20, 0), scan("a.png", 20, 1)
    scribal("enroll new --gallery g")
    scribal("identify a.png --gallery g --report r.html --csv t.csv")
    report = Path("r.html").read_text()
    assert "=&lt;i&gt;" in report and "<i>" not in report and "data:image/jpeg" in report
    assert "forgery" in report and hashlib.sha256(Path("a.png").read_bytes()).hexdigest() in report
    assert next(csv.DictReader(Path("t.csv").read_text().splitlines()))["writer"] == "'=<i>"


def test_cluster_and_embed(scribal):
    for writer in range(3):
        for sheet in range(3):
            scan(f"pile/{writer}{sheet}.png", writer, sheet)
    write("pile/bad.png", "")
    assert [answer["cluster"] for answer in scribal("cluster pile", 1)] == [0, 0, 0, 1, 1, 1, 2, 2, 2, None]
    scribal("embed pile out.npz", 1)
    with np.load("out.npz") as saved:
        assert saved["paths"][0] == "pile/00.png" and len(saved["vectors"]) == len(saved["paths"]) == 9


def test_pen_files_of_any_format_share_a_gallery(scribal):
    for writer in range(4):
        for number in range(4):
            write(f"pen/w{writer}/sheet/{number}.inkml", as_inkml(line(writer, 0, number)))
    assert scribal("enroll pen --gallery p")["documents"] == 4
    ink = line(2, 1)
    write("up.csv", pen_csv(replace(ink, xy=ink.xy * (3, -3))))
    assert scribal("identify up.csv --y-up --gallery p --report r.html")[0]["candidates"][0]["writer"] == "w2"
    assert scribal("inspect up.csv") == {"kind": "pen", "strokes": ink.starts_stroke.sum(), "points": len(ink.xy)}


@pytest.mark.parametrize("kind", ["pen", "page"])
def test_a_gallery_carries_its_model(kind, scribal):
    save_bundle(Path("m"), Reconstructor() if kind == "pen" else PageEncoder(), {}, frozenset())
    writer_folders("w", kind, sheets=1)
    scribal("enroll w --gallery with-model --model m")
    assert "was not made with" in scribal("enroll w --gallery g --model m", 2)
    assert len(scribal("cluster w --model m")) == 3
    shutil.rmtree("m")
    assert [a["writer"] for a in scribal("identify w --gallery with-model --report r.html")] == ["anna", "ben", "cleo"]


@pytest.mark.slow
def test_processes_that_enroll_at_once_lose_nothing_and_load_no_torch(scribal):
    script = "import sys; from scribal.cli import main; sys.exit(main(sys.argv[1:]) or 'torch' in sys.modules)"
    commands = [
        [sys.executable, "-c", script, "enroll", f"known/w{n}", "--writer", f"w{n}", "--gallery", "new"]
        for n in range(6)
    ]
    assert [process.wait() for process in [subprocess.Popen(command) for command in commands]] == [0] * 6
    assert scribal("inspect new")["writers"][5]["documents"] == 2
