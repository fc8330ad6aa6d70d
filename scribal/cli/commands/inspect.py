"""Show what a gallery holds, or what is read from a file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from scribal.cli import options
from scribal.cli.result import Answer, Result

_PATHS_SHOWN = 3


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="a gallery, a page or a pen file")


def run(given: Namespace) -> Result:
    facts = options.examiner(given).inspect(given.file)
    if facts["kind"] != "gallery":
        return Result(facts, [f"{name}: {value}" for name, value in facts.items()])
    method = facts["method"]
    lines = [f"A gallery of {facts['holds']} files, described by {method['name']}, version {method['version']}."]
    if facts["format"] == 1:
        lines.append("It is of format 1, which keeps no handwriting. `scribal reindex` brings it up to date.")
    lines += [_line(writer["writer"], writer["labels"]) for writer in facts["writers"]]
    for name, labels in (("(unnamed)", facts["unnamed"]["labels"]), ("(not compared)", facts["not_compared"])):
        if labels:
            lines.append(_line(name, labels))
    return Result(facts, lines)


def _line(name: str, labels: list[Answer]) -> str:
    from scribal.reports.wording import title_of

    more = "; ..." if len(labels) > _PATHS_SHOWN else ""
    return f"{name}: {len(labels):,} ({'; '.join(title_of(label) for label in labels[:_PATHS_SHOWN])}{more})"
