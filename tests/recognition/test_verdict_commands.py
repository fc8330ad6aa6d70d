import hashlib
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import page, write

from scribal.pages.rescans import two_hands
from scribal.reports.wording import support, times


def scan(path, writer, sheet):
    return write(path, page(writer, sheet, lines=4))


def text_of(report):
    body = Path(report).read_text().partition("<body")[2]
    return " ".join(re.sub("<[^>]*>", " ", body).split())


def test_verify_needs_no_gallery_and_its_report_can_be_filed(run):
    scan("a.png", 1, 0), scan("b.png", 1, 1), scan("c.png", 2, 0)
    same, different = run("verify a.png b.png --report r.html"), run("verify a.png c.png")
    assert (same["decision"], same["population"]) == ("same", "reference") and different["log10_lr"] < 0
    text = text_of("r.html")
    parts = "Same writer", support(same["log10_lr"]), "Blue was used", "letter shapes", "Tippett", "verify a.png b.png"
    places = [text.index(part) for part in (*parts, hashlib.sha256(Path("b.png").read_bytes()).hexdigest())]
    assert places == sorted(places)


@pytest.mark.parametrize("change", ["rescaled", "cropped"])
def test_a_copy_is_no_evidence(change, run):
    image = Image.open(scan("known/anna/0.png", 1, 0))
    width, height = image.size
    copy = (
        image.resize((width * 3 // 4, height * 3 // 4))
        if change == "rescaled"
        else image.crop((0, 0, width * 2 // 3, height))
    )
    copy.save("copy.jpg", quality=70)
    run("enroll known --gallery g")
    for other in ("known/anna/0.png", "--writer anna --gallery g"):
        answer = run(f"verify copy.jpg {other}")
        assert answer["log10_lr"] is None and "copy" in answer["reason"]
    (answer,) = run("identify copy.jpg --gallery g")
    assert (answer["writer"], answer["copy_of"], answer["log10_lr"]) == ("anna", {"path": "known/anna/0.png"}, None)


def test_one_word_that_comes_out_alike_twice_is_not_called_a_copy(run):
    word = page(1, 0, lines=1)[:, :150]
    write("a.png", word), write("b.png", np.pad(word, 9, mode="edge"))
    answer = run("verify a.png b.png")
    assert "copy" not in answer and "too little" in answer["reason"]


def test_one_suspect_is_named_ruled_out_or_neither(run):
    scan("known/anna/0.png", 1, 0), scan("q/1.png", 1, 1), scan("q/2.png", 2, 0)
    write("q/3.png", page(2, 0, lines=1)[:, :330]), write("q/4.png", np.full((300, 400), 255, np.uint8))
    run("enroll known --gallery g")
    answers = run("identify q --gallery g --report r.html")
    assert [answer["decision"] for answer in answers] == ["named", "unknown", "inconclusive", "no_handwriting"]
    assert [bool(answer["candidates"]) for answer in answers] == [True, True, True, False]
    assert "too little" in answers[2]["reason"] and "4 documents: 1 attributed" in text_of("r.html")[:200]
    assert run("verify q/1.png --writer Anna --gallery g")["log10_lr"] == pytest.approx(
        answers[0]["log10_lr"], abs=0.01
    )
    assert "Did you mean 'anna'" in run("verify q/1.png --writer ana --gallery g", 2)
    assert "Give two documents" in run("verify q/1.png", 2) and "needs a gallery" in run("verify q/1.png --writer a", 2)


def test_each_hand_of_a_page_gets_an_answer(run):
    scan("known/anna/0.png", 1, 0), scan("known/ben/0.png", 2, 0)
    upper = page(1, 1, lines=5)
    write("q.png", two_hands(upper, page(2, 1, lines=4)))
    run("enroll known --gallery g")
    (answer,) = run("identify q.png --gallery g")
    above = {hand["writer"]: np.median([box[1] for box in hand["boxes"]]) < len(upper) for hand in answer["hands"]}
    assert above == {"anna": True, "ben": False}


def test_pen_ratios_need_a_gallery_and_scribbles_get_none(run, jot):
    jot("a.inkml", 30, 0), jot("b.inkml", 30, 1)
    assert "no reference population" in run("verify a.inkml b.inkml")["reason"]
    for writer in range(12):
        jot(f"known/w{writer}/0.inkml", writer, 0), jot(f"known/w{writer}/1.inkml", writer, 1)
    run("enroll known --gallery g")
    answer = run("verify a.inkml b.inkml --gallery g --report r.html")
    assert answer["log10_lr"] > 0 and answer["population"] == "gallery" and "letter shapes" in text_of("r.html")
    turns = np.linspace(0, 60, 900)
    write("known/circles.csv", "x,y\n" + "".join(f"{np.cos(turn)},{np.sin(turn)}\n" for turn in turns))
    assert "not handwriting" in run("verify a.inkml known/circles.csv --gallery g")["reason"]
    assert run("identify known/circles.csv --gallery g")[0]["decision"] == "no_handwriting"
    assert [own["path"] for own in run("cluster known") if own["cluster"] is None] == ["known/circles.csv"]


def test_a_ratio_in_words_is_never_rounded_up_into_the_next_step():
    assert (times(0.999), support(0.999)) == ("9.9", "weak support")
    assert (times(-3.0), support(-3.0)) == ("1,000", "strong support")
