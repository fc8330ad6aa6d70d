"""Keeping a gallery: adding, correcting, merging and describing again, and what may go wrong meanwhile."""

import json
import shutil
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from processes import output_of, started
from samples import page, write

from scribal.corpora.document import Document, Region
from scribal.errors import ScribalError
from scribal.formats.ink import Ink
from scribal.methods.handwriting import OutlinedRegion, chosen_hand
from scribal.methods.registry import ready_method
from scribal.pages.rescans import among_print
from scribal.pages.segmentation.hands import Hand
from scribal.recognition.examiner import Examiner
from scribal.recognition.gallery import changes, database, handwriting
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.gallery.wiping import wiped
from scribal.recognition.reading import Reader
from scribal.scoring.backends import separation

COMMAND = "import sys; from scribal.cli import main; sys.exit(main())"


def paths_in(run, gallery="g"):
    facts = run(f"inspect {gallery}")
    return {own["writer"]: own["paths"] for own in facts["writers"]} | {None: facts["unnamed"]["paths"]}


@pytest.fixture
def reads(monkeypatch):
    """The paths of the documents that are read."""
    paths = []

    def read(reader, item, extra=None, original=Reader.read):
        paths.append(item.path)
        return original(reader, item, extra)

    monkeypatch.setattr(Reader, "read", read)
    return paths


def test_inspect_lists_the_writers(run, known):
    facts = run("inspect g")
    assert (facts["kind"], facts["holds"], facts["format"]) == ("gallery", "pen", 2)
    ben = facts["writers"][1]
    assert (ben["writer"], ben["documents"], ben["paths"]) == ("ben", 2, ["known/ben/0.inkml", "known/ben/1.inkml"])


def test_rename_gives_a_name_or_joins_two_writers(run, known):
    assert not run("rename anna Anna --gallery g")["joined"]
    assert run("rename cleo BEN --gallery g")["joined"]
    assert {name: len(paths) for name, paths in paths_in(run).items()} == {"Anna": 2, "ben": 4, None: 0}
    assert run("identify known/cleo/0.inkml --gallery g")[0]["candidates"][0]["writer"] == "ben"
    assert "Did you mean 'Anna'" in run("rename ana x --gallery g", 2)
    assert "empty" in run("rename ben ' ' --gallery g", 2)


def test_a_document_is_removed_by_its_path_or_by_its_file(run, jot, known):
    Path("known/anna/0.inkml").unlink()
    shutil.copy("known/ben/1.inkml", "moved.inkml")
    for document in ("./known/anna/0.inkml", "moved.inkml"):
        assert run(f"remove --document {document} --gallery g")["removed"] == 1
    assert "has no document" in run("remove --document moved.inkml --gallery g", 2)
    assert paths_in(run)["anna"] + paths_in(run)["ben"] == ["known/anna/1.inkml", "known/ben/0.inkml"]

    for number, writer in enumerate(("dev", "eve"), 3):
        jot(f"{writer}/1.inkml", number)
        run(f"enroll {write(f'{writer}/m.csv', 'path' + chr(10) + '1.inkml')} --writer {writer} --gallery g")
    assert "(dev, eve)" in run("remove --document 1.inkml --gallery g", 2)
    assert run("remove eve --document 1.inkml --gallery g")["removed"] == 1


@pytest.mark.parametrize("small", [250, 2])
def test_removal_leaves_no_trace_in_the_file(small, run, jot, monkeypatch):
    monkeypatch.setattr(changes, "SMALL", small)
    for number in range(5):
        jot(f"known/{'Zygmunt' if number == 2 else number}/letter-{number}.inkml", number)
    run("enroll known --gallery g")
    with Gallery.load(Path("g")) as gallery:
        (entry,) = gallery.entries_of("Zygmunt")
        traces = [
            b"Zygmunt",
            b"zygmunt",
            b"letter-2",
            *map(str.encode, [*gallery.keys_of(entry), *entry.hashes.values()]),
        ]
        traces += [gallery.stored("handwriting", entry)[300:340], gallery.embeddings([entry]).vectors.tobytes()[:40]]
        if fitted := gallery.arrays("backend"):
            traces += [array.tobytes()[:40] for array in fitted.values() if array.size > 100]
    assert bool(fitted) == (small == 2) and all(trace in Path("g").read_bytes() for trace in traces)
    run("remove Zygmunt --gallery g")
    assert not [trace for trace in traces if trace in Path("g").read_bytes()]
    assert sorted(path.name for path in Path().iterdir()) == [".g.lock", "g", "known"]


def test_unnamed_documents_are_searched_and_can_be_named_later(run, jot, known, reads):
    jot("box/letter.inkml", 7, 0)
    assert run("enroll box --unnamed --gallery g")["unnamed"] == 1
    assert len(run("identify box --gallery g")[0]["candidates"]) == 3
    reads.clear()
    summary = run("enroll box --writer dev --gallery g")
    assert (summary["named"], summary["added"], summary["unnamed"], reads) == (1, 0, 0, [])
    assert run("enroll box --unnamed --gallery g")["already_enrolled"] == 1
    assert paths_in(run)["dev"] == ["box/letter.inkml"]


def test_enrolling_again_reads_only_what_is_new(run, jot, known, reads):
    before = known.read_bytes()
    assert run("enroll known --gallery g")["already_enrolled"] == 6 and known.read_bytes() == before
    shutil.move("known", "moved")
    jot("moved/anna/1.inkml", 0, 5)
    jot("moved/dev/0.inkml", 3)
    summary = run("enroll moved --gallery g")
    assert sorted(reads) == ["moved/anna/1.inkml", "moved/dev/0.inkml"]
    assert (summary["added"], summary["already_enrolled"]) == (2, 5)


def test_an_interrupted_enrolment_goes_on_where_it_was(run, known, reads, monkeypatch):
    def read(reader, item, extra, original=Reader.read):
        if "cleo" in item.path:
            raise KeyboardInterrupt
        return original(reader, item, extra)

    with monkeypatch.context() as patch:
        patch.setattr(Reader, "read", read)
        with pytest.raises(KeyboardInterrupt):
            Examiner("new").enroll("known")
    assert len(run("identify known/anna --gallery new")) == 2
    reads.clear()
    assert run("enroll known --gallery new")["added"] == len(reads) == 2
    assert run("identify known --gallery new") == run("identify known --gallery g")


def test_galleries_are_merged(run, jot, known, reads):
    jot("theirs/ANNA/5.inkml", 0, 5)
    jot("theirs/dev/0.inkml", 3)
    shutil.copytree("known/ben", "theirs/ben")
    shutil.copy("known/cleo/0.inkml", "theirs/dev/disputed.inkml")
    run("enroll theirs --gallery other")
    shutil.rmtree("theirs")
    before, _ = Path("other").read_bytes(), reads.clear()
    summary = run("enroll other --gallery g", 1)
    assert (summary["added"], summary["already_enrolled"], reads) == (2, 2, [])
    assert "enrolled as cleo" in summary["failed"][0]["error"] and Path("other").read_bytes() == before
    assert list(paths_in(run)) == ["anna", "ben", "cleo", "dev", None] and len(paths_in(run)["anna"]) == 3
    assert "itself" in run("enroll g --gallery g", 2)


def test_reindex_and_merging_describe_the_kept_handwriting_as_the_originals_would_be(run, known):
    for writer in range(3):
        write(f"pages/w{writer}/0.png", page(writer, lines=3))
    write("q.png", page(1, 1, lines=3))
    run("enroll pages --gallery fresh --model rootsift")
    run("enroll pages --gallery old --model hinge")
    run("enroll pages/w0 --writer w0 --gallery merged --model rootsift")
    shutil.rmtree("pages")
    assert run("enroll old --gallery merged")["added"] == 2
    assert run("reindex --gallery old")["described"] == 0
    summary = run("reindex --gallery old --model rootsift")
    assert (summary["described"], summary["method"]["name"]) == (3, "rootsift")
    fresh, *others = (
        run(f"identify q.png --gallery {name}")[0]["candidates"][0] for name in ("fresh", "old", "merged")
    )
    assert others == [{"writer": "w1", "score": pytest.approx(fresh["score"], abs=0.03)}] * 2
    assert "holds pen files" in run("reindex --gallery g --model rootsift", 2)
    assert "holds pen files" in run("enroll g --gallery old", 2)


@given(st.integers(1, 50), st.booleans(), st.integers(0, 9))
def test_pen_points_are_kept_exactly(count, has_clock, seed):
    rng = np.random.default_rng(seed)
    ink = Ink(rng.normal(0, 1e4, (count, 2)), 1.7e7 + rng.random(count) if has_clock else None, rng.random(count) < 0.2)
    (kept,) = handwriting.unpacked(handwriting.packed(Document([ink]), np.nan)).parts
    assert all(np.array_equal(vars(kept)[name], values) for name, values in vars(ink).items())


def test_pages_are_kept_small_at_their_own_size_with_the_users_choices():
    grey = np.array(Image.fromarray(page(0, lines=3)).resize((4000, 1200)))
    binary = np.where(page(0) > 160, 255, 0).astype(np.uint8)
    lines = [Region(1, (1, 2, 30, 40)), OutlinedRegion(0, (1, 2, 3, 4), polygon=((1, 2), (4, 2), (4, 6)))]
    document = Document([grey, binary], hand=1, given_lines=lines)
    content = handwriting.packed(document, writing_size=60)
    kept = handwriting.unpacked(content)
    assert np.abs(kept.parts[0] - grey.astype(int)).mean() < 4 and np.array_equal(kept.parts[1], binary)
    assert (kept.hand, kept.given_lines) == (1, document.given_lines) and len(content) < grey.size / 50


def test_the_handwriting_is_kept_without_the_print_and_is_described_as_before(run):
    sheet = among_print([page(1, sheet, lines=3) for sheet in range(2)])
    run(f"enroll {write('sheet.png', sheet)} --writer anna --gallery g")
    with Gallery.load(Path("g")) as gallery:
        (entry,) = gallery.all_entries()
        kept = gallery.document(entry)
        assert separation(gallery.method.describe([kept]), gallery.embeddings([entry])) < 0.5
    assert sheet[:80].min() < 100 and kept.parts[0][:80].min() > 200


@pytest.mark.parametrize("binary", [False, True])
def test_another_hand_on_the_page_is_wiped(binary):
    sheet = page(1, lines=4)
    sheet = np.where(sheet > 160, 255, 0).astype(np.uint8) if binary else sheet
    lines = sorted(chosen_hand(Document([sheet])).lines, key=lambda line: line.box[1])
    kept = wiped(sheet, 1, 0, Hand(lines[:2]), [Hand(lines[2:])], binary)
    boundary = lines[2].box[1] + lines[2].box[3] // 3
    assert kept[boundary:].min() > 180 and (len(np.unique(kept)) == 2) == binary
    assert np.array_equal(kept[: lines[1].box[1]] < 128, sheet[: lines[1].box[1]] < 128)


def test_a_piles_blank_pages_are_passed_over_and_not_read_again(run, reads):
    write("box/anna/front.png", page(1, lines=3))
    write("box/anna/back.png", np.full((400, 300), 240, np.uint8))
    for _ in range(2):
        assert run("enroll box --unnamed --gallery g")["no_handwriting"] == [{"path": "box/anna/back.png"}]
    assert len(reads) == 2
    assert "--whole-page" in run("enroll box --gallery g", 1)["failed"][0]["error"]


def test_a_damaged_gallery_is_refused_or_answers_as_before(known):
    whole, expected = known.read_bytes(), Examiner(known).search("known/anna/0.inkml")
    refusals = 0
    for place in np.random.default_rng(0).choice(np.flatnonzero(np.frombuffer(whole, np.uint8)), 40):
        flipped = bytearray(whole)
        flipped[place] ^= 1
        try:
            assert Examiner(write("bad", bytes(flipped))).search("known/anna/0.inkml") == expected
        except ScribalError as error:
            refusals += "not a whole gallery" in str(error)
    assert refusals
    for length in (0, 50, len(whole) // 3, len(whole) - 9000):
        with pytest.raises(ScribalError, match="not a whole gallery"):
            Examiner(write("cut", whole[:length])).search("known/anna/0.inkml")


def test_another_programs_triggers_and_later_formats_are_refused(run, known):
    for statement, cause in (
        ("CREATE TRIGGER t AFTER UPDATE ON documents BEGIN DELETE FROM vectors; END", "not Scribal's"),
        ("PRAGMA user_version = 3", "newer Scribal"),
    ):
        with closing(sqlite3.connect(known)) as connection:
            connection.execute(statement)
        assert cause in run("rename anna ann --gallery g", 2)


def test_a_full_disk_leaves_the_gallery_as_it_was(run, jot, known, monkeypatch):
    def opened(path, original=database.opened):
        connection = original(path)
        connection.execute("PRAGMA max_page_count = 1")  # SQLite takes it as the present size
        return connection

    for sheet in range(4):
        jot(f"more/dev/{sheet}.inkml", 3, sheet)
    before = known.read_bytes()
    monkeypatch.setattr(database, "opened", opened)
    assert "Free some space" in run("enroll more --gallery g", 2)
    assert known.read_bytes() == before


def test_the_commands_scores_are_the_back_ends(run, known):
    method = ready_method("default_pen")
    files = sorted(Path("known").glob("*/*"))
    backend = method.backend().fit(method.describe([[method.read(f)] for f in files]), [f.parent.name for f in files])
    write("q.inkml", Path("known/ben/0.inkml").read_text().replace("</trace>", ", 1 1 1</trace>", 1))
    expected = backend.scores(method.describe([[method.read("q.inkml")]]))[0]
    scores = {own["writer"]: own["score"] for own in run("identify q.inkml --gallery g")[0]["candidates"]}
    assert [scores[writer] for writer in backend.writers] == pytest.approx(expected, abs=1e-4)


@pytest.mark.slow
def test_a_killed_enrolment_loses_nothing_that_it_saved(run, jot, known):
    for number in range(60):
        jot(f"more/w{number}/0.inkml", 10 + number)
    often = "from scribal.recognition.gallery import changes; changes.SAVE_SECONDS = 0; "
    with started("-c", often + COMMAND, "enroll", "more", "--gallery", "g") as process:
        while run("inspect g")["writers"][-1]["writer"] == "cleo":
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    with started("-c", COMMAND, "enroll", "more", "--gallery", "g", "--json") as process:
        summary = json.loads(output_of(process))
    assert summary["documents"] == 66 and 0 < summary["already_enrolled"] < 60
