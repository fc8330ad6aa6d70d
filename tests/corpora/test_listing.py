import os
from pathlib import Path

import pytest
from samples import line, named_in, page, pen_csv, write

from scribal.corpora.layouts import find_manifest
from scribal.corpora.layouts.listing import Listing


def test_every_file_is_a_sample_or_passed_over():
    image = write("d/anna/1.png", page(0)[:40, :40]).read_bytes()
    for name in ("anna/scan 3.4.1920", "anna/2.dat", "anna/1.png.bak", "anna/._1.png", ".trash/1.png", ".trash/2.png"):
        write(Path("d", name), image)
    write("d/ben/1.jp2", ""), write("d/ben/1.csv", pen_csv(line(0))), write("d/notes", "BM is not a bitmap")
    listing = Listing.of(Path("d"))
    assert listing.samples == ["anna/1.png", "anna/2.dat", "anna/scan 3.4.1920", "ben/1.csv", "ben/1.jp2"]
    assert listing.others == ["notes", ".trash/", "anna/._1.png", "anna/1.png.bak"]
    pen = listing.only("pen")
    assert pen.samples == ["ben/1.csv"] and len(pen.others) == 8 and not pen.failures


def test_links_are_followed_once_and_broken_ones_are_named():
    write("d/zoe/1.png", ""), write("elsewhere/2.png", "")
    links = {"alias": "zoe", "ben": "../elsewhere", "zoe/up": "../..", "gone.png": "nothing", "loop": "loop"}
    for name, target in links.items():
        Path("d", name).symlink_to(target)
    os.mkfifo("d/pipe.png")
    listing = Listing.of(Path("d"), "page")
    assert listing.samples == ["ben/2.png", "zoe/1.png"]
    assert listing.others == ["pipe.png", "alias/", "zoe/up/"]
    assert [failure.path for failure in listing.failures] == [Path("d/gone.png"), Path("d/loop")]


def test_a_writers_folder_that_cannot_be_opened_is_a_failure(monkeypatch):
    for writer in ("anna", "ben", "cleo"):
        write(f"d/{writer}/1.png", "")
    scandir = os.scandir

    def refusing(path):  # permissions do not stop root, who runs some CI jobs
        if Path(path).name == "ben":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    manifest = find_manifest(Path("d"), "page")
    assert [sample.writer for sample in manifest.samples] == ["anna", "cleo"]
    assert [failure.path for failure in manifest.failures] == [Path("d/ben")]
    assert "Permission denied" in named_in(manifest, "cannot be opened")[0]


def test_folders_that_spell_one_name_are_one_writer():
    for folder in ("Scribe3", "scribe3", "ben"):
        write(f"d/{folder}/1.png", "")
    if len(list(Path("d").iterdir())) < 3:
        pytest.skip("this file system ignores letter case")
    assert [sample.writer for sample in find_manifest(Path("d"), "page").samples] == ["Scribe3", "ben", "Scribe3"]
