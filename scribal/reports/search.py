"""The report of `search`: each query's writing beside that of its matches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from scribal.files import shortened
from scribal.reports.closeups import Views
from scribal.reports.html import write_page


@dataclass(frozen=True)
class Match:
    title: str
    writer: str
    score: float
    views: Views | None


@dataclass(frozen=True)
class Query:
    title: str
    remark: str  # why it has no matches
    views: Views | None
    matches: Sequence[Match]


def write_search_page(path: Path, gallery: str, documents: int, queries: Sequence[Query]) -> None:
    summary = [
        f"The nearest in hand among the {documents:,} documents of {shortened(gallery)}.",
        "Something is always nearest, so a match is a lead to check by eye. Scores run up to 1 and are near 0 for "
        "unrelated hands; look for a step down in them. The verify command weighs a pair.",
    ]
    if any(query.matches and query.views is None for query in queries):
        summary.append("Only the first queries have pictures.")
    shown = []
    for query in queries:
        matches = [replace(match, title=shortened(match.title)) for match in query.matches]
        shown.append(replace(query, title=shortened(query.title), remark=shortened(query.remark), matches=matches))
    write_page(path, "search.html", title="What else is in this hand?", summary=summary, queries=shown)
