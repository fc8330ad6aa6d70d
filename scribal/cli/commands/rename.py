"""Give a writer another name, or join them to the writer who has it."""

from argparse import ArgumentParser, Namespace

from scribal.cli import options
from scribal.cli.result import Result


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD")
    parser.add_argument("new", metavar="NEW")
    options.add(parser, "--gallery")


def run(given: Namespace) -> Result:
    summary = options.examiner(given).rename(given.old, given.new)
    done = "joined to those of" if summary["joined"] else "renamed to"
    return Result.of_change(summary, f"Documents {done} {summary['writer']}: {summary['renamed']:,}.")
