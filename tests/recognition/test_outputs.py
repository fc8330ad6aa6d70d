"""What the command writes, to files and to the terminal."""

import io
import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from processes import output_of, started
from samples import line, page, pen_csv, write
from tqdm import tqdm

from scribal.cli import main
from scribal.errors import ScribalError
from scribal.files import replacing, shortened
from scribal.progress import progress
from scribal.recognition.examiner import Examiner
from scribal.recognition.reading import Reader

COMMAND = "import sys; from scribal.cli import main; sys.exit(main())"


@pytest.mark.parametrize(
    ("command", "name", "content"),
    [
        ("identify --csv o/a.csv o/b.csv --gallery g", "o/a.csv", pen_csv(line(0))),
        ("embed o o/a.csv", "o/a.csv", pen_csv(line(0))),
        ("cluster m.csv --csv o/a.csv", "o/a.csv", pen_csv(line(0))),
        ("cluster o --csv hands.csv", "hands.csv", "path,cluster,writer\no/b.csv,0,Anna\n"),
        ("search o --gallery g --csv list.csv", "list.csv", "path,writer\no/b.csv,Anna\n"),
        ("cluster o --report index.html", "index.html", "<h1>My letters</h1>"),
        ("embed o mine.npz", "mine.npz", "PK"),
        ("clean a.png b.png", "b.png", page(0)),
    ],
    ids=lambda value: value if " " in str(value)[:9] and isinstance(value, str) else "",
)
def test_an_output_never_replaces_a_file_of_the_users(command, name, content, run, known):
    write("o/b.csv", pen_csv(line(1)))
    write("m.csv", "path\no/a.csv\n")
    before = write(name, content).read_bytes()
    assert "would be lost" in run(command, 2)
    assert Path(name).read_bytes() == before


def test_python_calls_keep_the_users_files_too(known):
    write("index.html", "<h1>My letters</h1>")
    with pytest.raises(ScribalError, match="would be lost"):
        Examiner("g").search("known", report="index.html")


def test_an_output_replaces_an_earlier_one(run, known):
    for command in ("identify known --gallery g", "search known --gallery g", "cluster known", "cluster known"):
        run(f"{command} --csv t.csv")
    for command in ("embed known t.csv", "embed known v.npz", "embed known v.npz"):
        run(command)
    for command in ("cluster known", "search known/anna --gallery g", "cluster known"):
        run(f"{command} --report r.html")
    assert Path("t.csv").read_text().startswith("path,document,page,v0") and "<dialog" in Path("r.html").read_text()


def test_reports_hold_no_absolute_path(run, known, tmp_path, monkeypatch):
    write("known/cut.inkml", "<ink><trace>")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    run(f"enroll {tmp_path}/known --unnamed --gallery {tmp_path}/far", 1)
    for command in (f"cluster {tmp_path}/known", f"search {tmp_path}/known --gallery {tmp_path}/far"):
        run(f"{command} --report r.html", 1)
        assert "0.inkml" in Path("r.html").read_text() and tmp_path.name not in Path("r.html").read_text()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/home/Anna Berg/my letters/a.png, page 2", "…/a.png, page 2"),
        (
            "document 7 (/data/a.png) and /data/b.png: it is cut and/or empty",
            "document 7 (…/a.png) and …/b.png: it is cut and/or empty",
        ),
        (r"C:\Users\anna\a.png", "…/a.png"),
        ("known/anna/a.png, 1 / 2", "known/anna/a.png, 1 / 2"),
    ],
)
def test_absolute_paths_are_shortened_to_their_ends(text, expected):
    assert shortened(text) == expected
    assert shortened(f"in {Path.cwd()}/known/a.png") == "in known/a.png"


@pytest.mark.skipif(os.name != "posix", reason="permissions")
def test_a_new_gallery_and_drafts_are_private_and_an_old_gallery_keeps_its_permissions(run, jot, known):
    assert known.stat().st_mode & 0o077 == 0
    known.chmod(0o640)
    jot("more/dev/0.inkml", 3)
    run("enroll more --gallery g")
    run("remove anna --gallery g")
    with replacing(known) as draft:
        assert draft.stat().st_mode & 0o077 == 0
    assert known.stat().st_mode & 0o777 == 0o640


def test_names_reach_any_terminal_as_plain_text(jot, monkeypatch, capsys):
    jot("known/Łukasz\x1b[2J/0.inkml", 0)
    write("known/Łukasz\x1b[2J/\x1b]0;cut\a.inkml", "<ink><trace>")
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(sys, "stdout", stream)
    assert main(["enroll", "known", "--gallery", "g"]) == 1 and main(["inspect", "g"]) == 0
    assert rb"\u0141ukasz\x1b[2J: 1" in stream.buffer.getvalue()
    errors = capsys.readouterr().err
    assert "\x1b" not in errors and r"\x1b]0;cut\x07.inkml" in errors and errors.count("\n") == 1


def test_progress_is_shown_only_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr("scribal.progress.tqdm", lambda *given, **more: tqdm(*given, **more | {"delay": 0}))
    assert list(progress(range(3), "Reading")) == [0, 1, 2] and not capsys.readouterr().err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert list(progress(range(3), "Reading")) and "Reading" in capsys.readouterr().err


def test_ctrl_c_is_one_line(jot, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Reader, "read", interrupt)
    assert main(["cluster", str(jot("a.inkml", 0))]) == 130
    assert capsys.readouterr().err == "Stopped.\n"


@pytest.mark.skipif(os.name != "posix", reason="pipes")
def test_a_closed_pipe_ends_the_command_quietly():
    closing = "import os; reading, writing = os.pipe(); os.close(reading); os.dup2(writing, 1); "
    with started("-c", closing + COMMAND, "methods") as process:
        assert output_of(process, status=141) == ""


def test_help_loads_no_library():
    script = "import sys; from scribal.cli import build_parser; build_parser(); sys.exit('numpy' in sys.modules)"
    with started("-c", script) as process:
        output_of(process)


def test_everyday_commands_load_no_library_that_they_can_do_without():
    write("known/anna/0.png", page(0))
    commands = [f"{command} known --gallery g".split() for command in ("enroll", "identify", "search")]
    script = f"import sys; from scribal.cli import main; [main(command) for command in {commands}]; print(*sys.modules)"
    with started("-c", script) as process:
        loaded = set(output_of(process).split())
    assert "scribal.recognition.searching" in loaded and not loaded & {
        "torch",
        "sklearn",
        "matplotlib",
        "scipy",
        "h5py",
    }


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only there is the limit on address space kept")
def test_under_a_2_gb_limit_a_good_page_is_answered_beside_huge_ones():
    write("pile/a-halftone.png", (np.indices((3508, 2480)).sum(0) // 2 % 2 * 255).astype(np.uint8))
    write("pile/b-poster.png", np.tile(page(1, lines=4), (30, 9)))
    write("pile/c-good.png", page(0, lines=4))
    limit = "import resource; resource.setrlimit(resource.RLIMIT_AS, (2_000_000_000,) * 2); "
    script = limit + "import sys; from scribal.cli import main; sys.stderr = open('errors', 'w'); main()"
    with started("-c", script, "cluster", "pile", "--json") as process:
        *huge, good = json.loads(output_of(process))
    assert len(huge) == 2 and good["cluster"] is not None and "Traceback" not in Path("errors").read_text()


def test_a_document_that_takes_too_much_memory_fails_alone(run, jot, monkeypatch):
    def read(reader, item, extra, original=Reader.read):
        if "huge" in item.path:
            raise MemoryError
        return original(reader, item, extra)

    monkeypatch.setattr(Reader, "read", read)
    jot("pile/huge.inkml", 0)
    jot("pile/small.inkml", 1)
    huge, small = run("embed pile out.npz", 1)
    assert "not enough memory" in huge["error"] and "error" not in small
