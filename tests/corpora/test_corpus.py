import gc
import os
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from samples import as_inkml, iam_xml, line, named_in, write, writer_folders

from scribal.corpora.checks import without_seen
from scribal.corpora.corpus import derived_arrays, load_corpus
from scribal.corpora.layouts import find_manifest
from scribal.corpora.opening import at_scale, open_corpus
from scribal.corpora.splits import split_for
from scribal.errors import ScribalError
from scribal.files import replacing, write_csv
from scribal.formats import read_ink


def load():
    return load_corpus(split_for(find_manifest(Path("w"), "pen"), "writer"), "pen")


def test_files_are_decoded_once_and_then_only_those_that_change(monkeypatch):
    writer_folders("w")
    first = load()
    decoded = []
    monkeypatch.setattr("scribal.corpora.loader.read_ink", lambda path, _: decoded.append(path.name) or read_ink(path))
    assert load().fingerprint() == first.fingerprint() and not decoded
    path = Path("w/anna/0.inkml")
    before = path.stat()
    path.write_text(path.read_text().replace("1", "2"))  # the same size
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    second = load()
    assert second.fingerprint() != first.fingerprint() and decoded == ["0.inkml"]
    for sample in second.samples:
        np.testing.assert_array_equal(second.read(sample).points(), read_ink(Path("w", sample.path)).points())


def test_a_changed_added_or_removed_file_is_prepared_alone_and_no_stale_cache_stays(monkeypatch):
    monkeypatch.setenv("SCRIBAL_CACHE", "cache")
    writer_folders("w")
    decoded = []
    monkeypatch.setattr("scribal.corpora.loader.read_ink", lambda path, _: decoded.append(path) or read_ink(path))

    def work():
        decoded.clear()
        corpus, derived = load(), []
        arrays = derived_arrays(corpus, corpus.samples, lambda ink: derived.append(ink) or ink.xy * 2, "doubled")
        assert all(np.array_equal(arrays(own), read_ink(Path("w", own.path)).xy * 2) for own in corpus.samples)
        return len(decoded), len(derived)

    assert work() == (12, 12)
    for name in ("0.inkml", "new.inkml"):
        write(f"w/anna/{name}", as_inkml(line(0, len(name))))
        assert work() == (1, 1)
    Path("w/ben/1.inkml").unlink()
    assert work() == (0, 0) and len(list(Path("cache").glob("*.h5"))) == 2


def test_a_resized_corpus_is_not_given_the_arrays_of_the_original():
    corpus = open_corpus(writer_folders("w", "page", sheets=2), "page")
    whole, half = (
        derived_arrays(own, own.samples, np.array, "copy")(own.samples[0]) for own in (corpus, at_scale(corpus, 0.5))
    )
    assert len(half) == pytest.approx(len(whole) / 2, abs=1)


def test_a_stale_cache_is_closed_before_it_is_deleted(monkeypatch):
    """Windows refuses to delete or replace an open file."""
    monkeypatch.setattr("scribal.corpora.cache._MOST_BYTES_IN_MEMORY", 0)
    writer_folders("w")
    load()
    gc.collect()
    still_open = []

    def unlink(path, missing_ok=False, original=Path.unlink):
        opened = {Path(os.fsdecode(file.name)) for file in h5py.h5f.get_obj_ids(types=h5py.h5f.OBJ_FILE)}
        still_open.extend([path in opened] if path.suffix == ".h5" and path.exists() else [])
        original(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", unlink)
    write("w/anna/0.inkml", as_inkml(line(0, 9)))
    load()
    assert still_open == [False]


@pytest.mark.skipif(os.name != "posix", reason="permissions")
def test_a_cache_folder_that_others_could_read_becomes_private(monkeypatch):
    Path("cache").mkdir(0o755)
    monkeypatch.setenv("SCRIBAL_CACHE", "cache")
    writer_folders("w")
    load()
    assert not any(path.stat().st_mode & 0o077 for path in (Path("cache"), *Path("cache").glob("*.h5")))


def test_a_damaged_cache_is_rebuilt(monkeypatch):
    monkeypatch.setenv("SCRIBAL_CACHE", "cache")
    writer_folders("w")
    fingerprint = load().fingerprint()
    (path,) = Path("cache").glob("*.h5")
    path.unlink()
    path.write_bytes(b"not HDF5")
    assert load().fingerprint() == fingerprint


def test_unreadable_files_are_named_and_skipped():
    writer_folders("w")
    write("w/ben/1.inkml", "<ink>")
    corpus = load()
    assert corpus.unreadable == 1 and len(corpus.samples) == 11
    assert named_in(corpus, "Unreadable")[0].startswith("ben/1.inkml: ")


def test_copies_stay_out_of_the_score():
    writer_folders("w")
    write("w/anna/3.inkml", as_inkml(line(0, 0)))
    Path("w/ben/3.inkml").unlink()
    write("w/ben/3.xml", iam_xml(replace(line(2, 0), seconds=line(2, 0).seconds * 2)))  # the points of cleo/0
    corpus = load()
    assert named_in(corpus, "another split")[0] == "anna/3.inkml (anna)"
    assert named_in(corpus, "different writers") == ["ben/3.xml (ben)", "cleo/0.inkml (cleo)"]
    assert [sample.path for sample in corpus.split("test")] == ["cleo/3.inkml"]
    assert "anna/0.inkml" in [sample.path for sample in corpus.split("train")]


def test_what_pretraining_saw_is_not_scored():
    writer_folders("w")
    corpus = load()
    seen = {corpus.split("test")[0].content, corpus.split("train")[0].content}
    assert set(corpus.samples) - set(without_seen(corpus, seen).samples) == {corpus.split("test")[0]}


def test_a_failed_write_keeps_the_old_file():
    path = write("out/a.txt", "old")
    with pytest.raises(ScribalError, match="No space"), replacing(path) as draft:
        draft.write_text("new")
        raise OSError(28, "No space left on device")
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_formulas_stay_text_in_csv():
    write_csv(Path("a.csv"), ["writer", "score"], [["=1+1", -0.5]])
    assert Path("a.csv").read_text().splitlines()[1] == "'=1+1,-0.5"
