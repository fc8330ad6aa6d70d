"""The review page with 1,000 documents in Chromium: its size, and the CPU time of opening it and of a move."""

import argparse
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from scribal.corpora.manifest import evenly
from scribal.recognition.showing import picturing
from scribal.recognition.workspace import Workspace
from scribal.reports.closeups import Views
from scribal.reports.review import Card, write_review_page

DOCUMENTS, _PER_HAND, _PICTURED = 1000, 5, 8
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]


def write_page(path: Path, source: Path) -> None:
    """A few real pages stand for all. Each copy gets an ending of its own, so that the browser decodes it anew."""
    items = evenly(Workspace().items(source), _PICTURED)
    pictures = [reading.extra for reading in Workspace().reader(items).read_all(items, picturing(DOCUMENTS))]
    cards = []
    for number in range(DOCUMENTS):
        real, name = pictures[number % len(pictures)], f"{number}.png"
        views = Views(real.lines + name.encode(), real.page + name.encode())
        cards.append(Card(name, number // _PER_HAND, 1 - number % _PER_HAND / 10, [], "", [{"path": name}], views))
    write_review_page(path, "pile", "pile", cards, failures=[])


def cpu_seconds(tab: Page, action: Callable[[], object]) -> float:
    """Of the page's main thread, until it has drawn the result."""
    session = tab.context.new_cdp_session(tab)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    action()
    tab.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    metrics = {metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]}
    session.detach()
    return metrics["TaskDuration"]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.review_page", description=__doc__)
    parser.add_argument("source", type=Path, help="a folder of real pages")
    source = parser.parse_args().source
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as driver:
        write_page(path := Path(scratch, "review.html"), source)
        print(f"{DOCUMENTS:,} documents: {path.stat().st_size / 1e6:.0f} MB")
        tab = driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        tab.set_default_timeout(300_000)
        actions = {
            "open": lambda: tab.goto(path.as_uri()),
            "go to the last": lambda: tab.locator(".card").last.focus(),
            "zoom": lambda: tab.keyboard.press("Enter"),
            "list the hands": lambda: tab.keyboard.press("m"),
            "move": lambda: tab.keyboard.type("7\n"),
        }
        for name, action in actions.items():
            print(f"{name}: {cpu_seconds(tab, action):.2f} CPU s")
        print(tab.inner_text("#status"))


if __name__ == "__main__":
    main()
