"""Weigh whether one person wrote two documents."""

from argparse import ArgumentParser, Namespace

from scribal.cli import options
from scribal.cli.result import Result


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="one document")
    parser.add_argument("second", metavar="B", help="another")
    options.add(parser, "--gallery", "--report", "--csv")
    options.add_reading(parser)


def run(given: Namespace) -> Result:
    from scribal.reports.wording import verification_line

    answer = options.examiner(given).verify(given.first, given.second, given.report)
    return Result(answer, [verification_line(answer)], table=[{"a": given.first, "b": given.second} | answer])
