"""The report of `segment`: each page in colour, with its lines outlined in one colour for each hand."""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from scribal.files import shortened
from scribal.reports.html import write_page
from scribal.reports.wording import title_of

MOST_PICTURED = 300  # pages
_LONGEST_SIDE = 1300
_COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
)  # Okabe and Ito's, safe for the colour-blind


@dataclass(frozen=True)
class Overlay:
    picture: bytes  # a WebP file
    size: tuple[int, int]  # width and height of the page, in the pixels of `outlines`
    outlines: list[tuple[int, np.ndarray]]  # each line's hand and (n, 2) polygon


def overlay_of(page: np.ndarray, outlines: list[tuple[int, np.ndarray]]) -> Overlay:
    image, content = Image.fromarray(page), io.BytesIO()
    size = image.size
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    image.save(content, "WEBP", quality=55, method=1)
    return Overlay(content.getvalue(), size, outlines)


def summary_of(answer: dict[str, Any]) -> str:
    """One page of `segment`'s answer, in words."""
    if not answer["regions"]:
        return answer.get("error") or f"{answer['reason']}."
    counts = Counter(region["hand"] for region in answer["regions"])
    hands = ", ".join(f"hand {hand} wrote {count} line{'s' * (count != 1)}" for hand, count in sorted(counts.items()))
    turn = round(answer["rotation"])
    way = "clockwise" if turn > 0 else "anticlockwise"
    return f"{hands}; upright when turned {abs(turn)} degrees {way}." if turn else f"{hands}."


def write_overlay_report(path: Path, answers: Sequence[dict[str, Any]], overlays: Sequence[Overlay | None]) -> None:
    written = sum(bool(answer["regions"]) for answer in answers)
    summary = [
        f"Handwriting was found on {written:,} of {len(answers):,} pages.",
        "Only what is outlined is compared. A page is described by hand 0, which wrote most. "
        "To overrule what is shown, give --hand, --box, --layout or --whole-page.",
    ]
    if len(answers) > MOST_PICTURED:
        summary.append(f"Only the first {MOST_PICTURED} pages have pictures.")
    pages = [
        {
            "title": shortened(title_of(answer)),
            "summary": shortened(summary_of(answer)),
            "hands": sorted({region["hand"] for region in answer["regions"]}),
            "overlay": overlay,
        }
        for answer, overlay in zip(answers, overlays, strict=True)
    ]
    write_page(path, "overlay.html", title="Where is the handwriting?", summary=summary, pages=pages, colours=_COLOURS)
