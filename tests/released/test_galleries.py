import shutil
from pathlib import Path

import numpy as np
import pytest

from scribal.methods.registry import ready_method
from scribal.recognition.examiner import Examiner

GALLERIES = [("page", "page"), ("pen", "pen"), ("model", "pen")]


@pytest.mark.parametrize(("name", "kind"), GALLERIES)
def test_a_format_1_gallery_gives_its_first_candidates_and_knows_its_documents(name, kind, released):
    examiner = Examiner(f"{name}.gallery")
    for answer, before in zip(examiner.identify(f"{kind}/questioned"), released.answers[name], strict=True):
        assert answer["candidates"][0]["writer"] == before["candidates"][0]["writer"]
    summary = examiner.enroll(f"{kind}/known")
    assert (summary["added"], summary["already_enrolled"]) == (0, 16)


@pytest.mark.parametrize("name", ["rootsift", "pen_direction"])
def test_the_training_free_vectors_are_those_that_it_holds(name, released):
    method = ready_method(name)
    documents = [[method.read(path)] for path in sorted(Path(method.kind, "questioned").iterdir())]
    np.testing.assert_allclose(method.embed(documents), released.arrays[f"{method.kind} gallery vectors"], atol=3e-4)


@pytest.mark.parametrize("kind", ["page", "pen"])
def test_it_answers_with_its_own_features_and_is_not_changed_by_reading(kind, released):
    path = Path(f"{kind}.gallery")
    before = path.read_bytes()
    facts = Examiner(path).inspect()
    assert (facts["format"], [writer["documents"] for writer in facts["writers"]]) == (1, [4] * 4)
    for answer, first in zip(Examiner(path).identify(f"{kind}/questioned"), released.answers[kind], strict=True):
        assert answer["candidates"] == [
            own | {"score": pytest.approx(own["score"], abs=2e-3)} for own in first["candidates"]
        ]
    query = facts["writers"][0]["paths"][0]
    assert query not in [match["path"] for match in Examiner(path).search(query, report="r.html")[0]["matches"]]
    assert path.read_bytes() == before


def test_its_first_change_migrates_it_whole_and_takes_the_names_out_of_its_model(released):
    path, examiner = Path("model.gallery"), Examiner("model.gallery")
    path.chmod(0o640)
    before = examiner.search("pen/questioned")
    examiner.rename("anna", "Anna")
    examiner.rename("Anna", "anna")
    assert examiner.inspect()["format"] == 2 and path.stat().st_mode & 0o777 == 0o640
    assert examiner.search("pen/questioned") == before
    examiner.remove("cleo")
    assert b"cleo" not in path.read_bytes()


def test_reindex_finds_the_originals_by_hash_and_keeps_those_that_are_gone(released, tmp_path_factory):
    examiner, attic = Examiner("page.gallery", model="hinge"), tmp_path_factory.mktemp("attic")
    Path("page/known/anna/0.png").rename("renamed.png")
    Path("page/known/ben/0.png").rename(attic / "found.png")
    Path("page/known/cleo/0.png").write_bytes(Path("page/questioned/dev.png").read_bytes())
    summary = examiner.reindex()
    assert [failure["path"] for failure in summary["failed"]] == ["page/known/ben/0.png", "page/known/cleo/0.png"]
    assert (summary["documents"], summary["described"], summary["method"]["name"]) == (16, 14, "hinge")
    summary = examiner.reindex(originals=[attic])
    assert (summary["described"], len(summary["failed"])) == (1, 1)
    assert examiner.enroll("renamed.png", writer="anna")["already_enrolled"] == 1
    answers = examiner.identify("page/questioned")
    assert [answer["candidates"][0]["writer"] for answer in answers] == ["anna", "ben", "cleo", "dev"]


def test_reindex_keeps_the_old_method_rather_than_lose_a_writer(released):
    examiner = Examiner("model.gallery", model="default_pen")
    shutil.rmtree("pen/known/dev")
    Path("pen/known/anna/0.inkml").unlink()
    before = examiner.search("pen/questioned")
    summary = examiner.reindex()
    assert not summary["switched"] and summary["writers_left_without_documents"] == ["dev"]
    assert [own["matches"][0] for own in examiner.search("pen/questioned")] == [
        pytest.approx(own["matches"][0], abs=1e-3) for own in before
    ]
    examiner.remove("dev")
    assert examiner.reindex()["switched"]
    assert examiner.inspect()["not_compared"] == [{"path": "pen/known/anna/0.inkml"}]
