"""Take a writer or a document out of a gallery, leaving no trace."""

from argparse import ArgumentParser, Namespace

from scribal.cli import options
from scribal.cli.result import Result


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("writer", metavar="WRITER", nargs="?")
    parser.add_argument("--document", metavar="PATH", help="as `inspect` lists it, or the file itself")
    parser.add_argument("--page", metavar="N", type=int, help="only this page of that file")
    options.add(parser, "--gallery")


def run(given: Namespace) -> Result:
    summary = options.examiner(given).remove(given.writer, given.document, given.page)
    return Result.of_change(summary, f"Documents removed: {summary['removed']:,}.")
