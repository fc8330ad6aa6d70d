"""`search`, and the shortlist that keeps large galleries quick."""

import csv
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import line, page, write

from benchmarks.generated_gallery import Population, write_gallery
from scribal.corpora.document import Document
from scribal.encoding.embeddings import Embeddings
from scribal.encoding.vectors import unit
from scribal.recognition.gallery.contents import Gallery
from scribal.recognition.gallery.records import number_fact
from scribal.recognition.gallery.sketches import Sketches, sizes_in, sketches_of
from scribal.recognition.ranking import best_writers, nearest_documents
from scribal.recognition.workspace import Workspace
from scribal.scoring.backends import Cosine


def test_search_lists_the_nearest_documents_but_not_the_query_itself(run, jot, known):
    jot("box/<i>letter.inkml", 1, 2)
    run("enroll box --unnamed --gallery g")
    (answer,) = run("search known/ben/0.inkml --gallery g --top 3 --report r.html --csv t.csv")
    nearest = {(match["path"], match["writer"]) for match in answer["matches"][:2]}
    assert nearest == {("known/ben/1.inkml", "ben"), ("box/<i>letter.inkml", None)}
    scores = [match["score"] for match in answer["matches"]]
    assert len(scores) == 3 and scores == sorted(scores, reverse=True)
    report = Path("r.html").read_text()
    assert "&lt;i&gt;letter" in report and "<i>" not in report and report.count("data:image/webp") == 8
    assert [row["rank"] for row in csv.DictReader(Path("t.csv").read_text().splitlines())] == ["1", "2", "3"]


def test_a_line_finds_its_hand_on_other_pages(run):
    for writer in range(3):
        for sheet in range(2):
            write(f"box/{writer}-{sheet}.png", page(writer, sheet, lines=3))
    write("blank.png", np.full((200, 300), 255, np.uint8))
    run("enroll box --unnamed --gallery g --model rootsift")
    height, width = page(1, lines=3).shape
    found, blank = run(f"search box/1-0.png blank.png --box 0,0,{width},{height // 3} --gallery g --report r.html")
    assert found["matches"][0]["path"] == "box/1-1.png" and len(found["matches"]) == 5
    assert blank["matches"] == [] and blank["reason"]


def test_a_hand_with_many_pages_is_not_whitened_away():
    """As in a codex by two scribes, among other letters."""
    bundle, scrap = Workspace().bundle("page"), Document([page(0)[:9, :9]])
    population = Population(bundle.model.describe([[page(0)]]), 22)
    write_gallery(Path("g"), bundle, population, np.repeat(range(22), [60, 40] + [1] * 20), scrap)
    with Gallery.load(Path("g")) as gallery:
        first = gallery.entries_of("writer 0")[:1]
        (matches,) = nearest_documents(gallery, gallery.embeddings(first), top=60)
        fully_whitened = gallery.backend().pair_scores(*(gallery.embeddings([entry]) for entry, _ in matches[::59]))
    assert {entry.writer for entry, _ in matches} == {"writer 0"} and matches[-1][1] > fully_whitened[0, 0] + 0.04


@given(st.sampled_from([40, 4095]), st.integers(0, 9))
def test_sketches_keep_sizes_and_estimate_cosines(dimensions, seed):
    rng = np.random.default_rng(seed)
    vectors = unit(rng.random((12, 1)) * rng.normal(size=dimensions) + rng.normal(0, 0.5, (12, dimensions)))
    sizes = rng.uniform(5, 50, 12).astype(np.float32)
    rows = sketches_of(Cosine(), Embeddings(vectors, sizes, sizes, sizes))
    assert np.array_equal(sizes_in(rows), sizes)
    assert Sketches(np.arange(12), rows).cosines(rows[0]) == pytest.approx(vectors @ vectors[0], abs=0.1)


@pytest.mark.slow
def test_a_large_gallery_answers_from_a_shortlist_as_an_exact_search_would(run, jot):
    bundle = Workspace().bundle("pen")
    population = Population(bundle.model.describe([[line(0)]]), writers=700)
    write_gallery(Path("g"), bundle, population, np.arange(2400) % 600, Document([line(0)]))
    queries = population.documents(np.arange(500, 700))
    with Gallery.load(Path("g")) as gallery:
        for rank in (best_writers, nearest_documents):
            quick, exact = ([best[0] for best in rank(gallery, queries, 5, exact)] for exact in (False, True))
            same = [
                one == (other[0], pytest.approx(other[1], abs=1e-4)) for one, other in zip(quick, exact, strict=True)
            ]
            assert np.mean(same) >= 0.98

    jot("new/dev/0.inkml", 3, 0)
    jot("q.inkml", 3, 1)
    run("enroll new --gallery g")
    assert run("search q.inkml --gallery g")[0]["matches"][0]["writer"] == "dev"
    assert run("identify q.inkml --gallery g")[0]["candidates"][0]["writer"] == "dev"
    with Gallery.load(Path("g")) as gallery:
        assert number_fact(gallery.connection, "backend documents") == 2400
        assert len(Sketches.read(gallery.connection).ids) == 2401
    run("remove dev --gallery g")
    assert run("search q.inkml --gallery g")[0]["matches"][0]["writer"] != "dev"
