"""The review page of `cluster`: one file on which hands are checked, corrected and named, and saved as a manifest."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scribal.files import digest, shortened
from scribal.reports.closeups import Views
from scribal.reports.html import write_page

_SCRIPT = Path(__file__).with_name("templates") / "review.js"


@dataclass(frozen=True)
class Card:
    """One document of the pile."""

    title: str
    hand: int | None  # None: it has no handwriting
    confidence: float
    nearest: Sequence[int]  # the numbers of the cards that are most alike
    remark: str
    rows: Sequence[dict[str, Any]]  # its rows in a manifest, with paths from the pile's folder
    views: Views


def write_review_page(path: Path, pile: str, folder: str, cards: Sequence[Card], failures: Sequence[str]) -> None:
    """`folder` is the way from the page to the pile. The browser makes it absolute, so the file holds no such path."""
    documents = [
        {
            "title": shortened(card.title),
            "hand": card.hand,
            "confidence": card.confidence,
            "nearest": card.nearest,
            "remark": card.remark,
            "rows": card.rows,
            "lines": base64.b64encode(card.views.lines).decode(),
            "page": base64.b64encode(card.views.page).decode(),
        }
        for card in cards
    ]
    identity = digest(*((card.rows, card.hand, card.views.lines) for card in cards))
    script = _SCRIPT.read_text(encoding="utf-8")
    write_page(
        path,
        "review.html",
        pile=pile,
        data={"identity": identity, "pile": pile, "folder": folder, "documents": documents},
        failures=[shortened(failure) for failure in failures],
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
