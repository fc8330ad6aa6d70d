"""Tables of results, as Markdown, CSV or LaTeX."""

import re
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from scribal.files import csv_text

_LATEX_ESCAPES = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
_LATEX_ESCAPES |= {character: f"\\{character}" for character in "&%$#_{}"}


@dataclass(frozen=True)
class Mean:
    """One figure from each seed."""

    values: Sequence[float]
    published: float | None = None  # a paper's figure for the same thing

    @property
    def mean(self) -> float | None:
        return statistics.mean(self.values) if self.values else None

    @property
    def deviation(self) -> float | None:
        return statistics.stdev(self.values) if len(self.values) > 1 else None

    def __str__(self) -> str:
        text = "not scored" if self.mean is None else f"{self.mean:.2f}"
        if self.deviation is not None:
            text += f" ± {self.deviation:.2f}"
        return text if self.published is None else f"{text} (paper: {self.published:.2f})"


@dataclass(frozen=True)
class Picture:
    path: str

    def __str__(self) -> str:
        return self.path


Cell = str | int | float | Mean | Picture


@dataclass(frozen=True)
class ResultsTable:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    remarks: Sequence[str] = field(default_factory=list)


def as_markdown(table: ResultsTable) -> str:
    def text(cell: Cell) -> str:
        if isinstance(cell, Picture):
            return f"![]({cell.path})"
        return re.sub(r"([|<*`\[\\])", r"\\\1", " ".join(str(cell).split()))

    lines = [[text(cell) for cell in row] for row in (table.header, ["---"] * len(table.header), *table.rows)]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return "\n\n".join([f"## {table.title}", grid, *table.remarks]) + "\n"


def as_csv(table: ResultsTable) -> str:
    """A mean, its deviation and a paper's figure each get a column, so that all stay numbers."""
    columns: dict[str, list[object]] = {}
    for index, name in enumerate(table.header):
        cells = [row[index] for row in table.rows]
        columns[name] = [cell.mean if isinstance(cell, Mean) else _plain(cell) for cell in cells]
        for extra in ("deviation", "published"):
            values = [getattr(cell, extra) if isinstance(cell, Mean) else None for cell in cells]
            if any(value is not None for value in values):
                columns[f"{name} {extra}"] = list(values)
    return csv_text(list(columns), zip(*columns.values(), strict=True))


def as_latex(table: ResultsTable) -> str:
    """For the booktabs package."""

    def escaped(cell: Cell) -> str:
        return "".join(_LATEX_ESCAPES.get(character, character) for character in " ".join(str(cell).split()))

    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in (table.header, *table.rows))
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(' '.join([f'{table.title}.', *table.remarks]))}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _plain(cell: Cell) -> object:
    return cell.path if isinstance(cell, Picture) else cell


FORMATS: dict[str, Callable[[ResultsTable], str]] = {"markdown": as_markdown, "csv": as_csv, "latex": as_latex}
SUFFIXES = {".md": "markdown", ".csv": "csv", ".tex": "latex"}
