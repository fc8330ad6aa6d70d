"""One HTML file with everything in it: it loads nothing and runs nothing."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import jinja2

from scribal.corpora.manifest import Note
from scribal.files import write_text
from scribal.reports.figure import Figure


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    folded: bool = False


def write_report(
    path: Path, title: str, summary: Sequence[str], tables: Sequence[Table], figures: Sequence[Figure],
    notes: Sequence[Note], config: str,
) -> None:  # fmt: skip
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    template = environment.from_string(files(__package__).joinpath("report.html").read_text(encoding="utf-8"))
    page = template.render(title=title, summary=summary, tables=tables, figures=figures, notes=notes, config=config)
    write_text(path, page)
