"""What `cluster` writes: folders, and the review page, which a real browser drives."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import page, write

from scribal.formats.image import count_pages, read_page
from scribal.reports.closeups import views_of
from scribal.reports.review import Card, write_review_page

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]
MARKUP = '=<img src=x onerror="alert(1)">, "Jr" </script>'


def test_into_copies_each_page_to_its_hands_folder(run):
    first, second = (Image.fromarray(page(writer, lines=3)) for writer in (1, 2))
    write("pile/a/letter.png", page(1, 1, lines=3))
    write("pile/b/letter.png", page(1, 2, lines=3))
    write("pile/blank.png", np.full((200, 300), 255, np.uint8))
    first.save("pile/two.pdf", save_all=True, append_images=[second], resolution=300)
    answers = run("cluster pile --into hands --hands 2 --model rootsift")
    assert [answer["cluster"] for answer in answers] == [0, 0, None, 0, 1]
    assert sorted(str(path.relative_to("hands")) for path in Path("hands").glob("*/*")) == [
        "hand-0-of-pile/letter-2.png",
        "hand-0-of-pile/letter.png",
        "hand-0-of-pile/two-page-1.pdf",
        "hand-1-of-pile/two-page-2.pdf",
        "no-hand/blank.png",
    ]
    assert count_pages("hands/hand-1-of-pile/two-page-2.pdf") == 1
    assert np.array_equal(read_page("hands/hand-1-of-pile/two-page-2.pdf"), read_page("pile/two.pdf", 2))
    summary = run("enroll hands --gallery g")
    assert (summary["writers"], summary["no_handwriting"]) == (2, [{"path": "hands/no-hand/blank.png"}])
    assert "not an empty folder" in run("cluster pile --into hands", 2)
    assert "between 1 and" in run("cluster pile --hands 9", 2)


@pytest.fixture
def tab():
    """A browser's tab, which fails the test if its page raises an error, opens an alert or asks for any address."""
    playwright = pytest.importorskip("playwright.sync_api")
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=QUIET)
        tab, troubles = browser.new_page(viewport={"width": 1400, "height": 1200}), []
        tab.on("pageerror", lambda error: troubles.append(error))
        tab.on("dialog", lambda dialog: troubles.append(dialog.message))
        tab.on("request", lambda own: own.url.startswith(("file:", "blob:", "data:")) or troubles.append(own.url))
        yield tab
        browser.close()
    assert not troubles


def card(tab, name):
    return tab.locator(".card", has_text=name)


def hand_of(tab, name):
    return tab.locator(".hand", has=card(tab, name))


def download(tab, target):
    with tab.expect_download() as started:
        tab.click("#download")
    started.value.save_as(target)


@pytest.mark.slow
def test_a_pile_is_corrected_named_and_enrolled(run, tab):
    for writer, name in enumerate("abc"):
        for sheet in range(2):
            write(f"my letters #1/{name}{sheet}.png", page(writer, sheet, lines=4))
    write("my letters #1/<b>blank.png", np.full((200, 300), 255, np.uint8))
    first, second = (Image.fromarray(page(3, sheet, lines=4)) for sheet in range(2))
    first.save("my letters #1/d.pdf", save_all=True, append_images=[second], resolution=300)
    run("cluster 'my letters #1' --hands 4 --report pages/review.html")
    tab.goto(Path("pages/review.html").resolve().as_uri())
    assert "9 documents in 4 hands" in tab.inner_text("#status")
    assert "Set aside" in hand_of(tab, "<b>blank").inner_text()

    card(tab, "a1.png").locator("img").click()
    assert tab.locator("#zoom-lines").evaluate("image => image.decode().then(() => image.naturalWidth)") > 500
    tab.keyboard.press("Escape")
    card(tab, "a1.png").drag_to(card(tab, "b0.png"))
    hand_of(tab, "b0.png").locator(".name").fill(MARKUP)

    card(tab, "a0.png").focus()
    tab.keyboard.type("nŁucja\n")
    card(tab, "c0.png").focus()
    tab.keyboard.type("jłuc\n")
    card(tab, "c1.png").focus()
    tab.keyboard.type("maside\n")
    card(tab, "b1.png").focus()
    tab.keyboard.type("mnew\nz")
    tab.reload()
    assert hand_of(tab, "a1.png").locator(".name").input_value() == MARKUP

    download(tab, "Downloads/hands.csv")
    run("enroll Downloads/hands.csv --gallery g")
    enrolled = {own["writer"]: [Path(path).name for path in own["paths"]] for own in run("inspect g")["writers"]}
    assert enrolled.pop(MARKUP) == ["a1.png", "b0.png", "b1.png"] and enrolled.pop("Łucja") == ["a0.png", "c0.png"]
    ((unnamed, files),) = enrolled.items()
    assert unnamed.startswith("hand 3 of my letters #1") and files == ["d.pdf", "d.pdf"]


@pytest.mark.slow
def test_a_thousand_pages_can_be_reviewed_with_the_doubtful_first(tab):
    views = views_of(page(0), None, 1000)
    cards = [Card(f"p{n}.png", n // 5, 1 - n % 5 / 10, [], "", [{"path": f"p{n}.png"}], views) for n in range(1000)]
    write_review_page(Path("review.html"), "pile", "pile", cards, failures=[])
    tab.goto(Path("review.html").resolve().as_uri())
    assert "p4.png" in tab.locator(".card").first.inner_text() and "400 doubtful" in tab.inner_text("#status")
    card(tab, "p999.png").focus()
    tab.keyboard.press("Space")
    tab.keyboard.press("ArrowRight")
    tab.keyboard.type(" m7\n")
    download(tab, "hands.csv")
    rows = list(csv.DictReader(Path("hands.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 1000 and rows[999]["writer"] == rows[998]["writer"] == rows[35]["writer"]
