"""Weigh whether one person wrote two documents."""

from argparse import ArgumentParser, Namespace

from scribal.cli import options
from scribal.cli.result import Result


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", help="one document")
    parser.add_argument("second", metavar="B", nargs="?", help="another")
    parser.add_argument("--writer", metavar="NAME", help="in place of B, all of this enrolled writer's documents")
    options.add(parser, "--gallery", required=False, help="writers to calibrate on; most pages need none")
    options.add(parser, "--model", "--report", "--csv")
    options.add_reading(parser)


def run(given: Namespace) -> Result:
    from scribal.reports.wording import verification_line

    answer = options.examiner(given).verify(given.first, given.second, given.report, given.writer)
    row = {"a": given.first, "b": given.second} | {key: value for key, value in answer.items() if key != "copy_of"}
    return Result(answer, [verification_line(answer)], table=[row])
