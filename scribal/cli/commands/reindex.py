"""Describe a gallery's handwriting again, with today's method or a model."""

from argparse import ArgumentParser, Namespace

from scribal.cli import options
from scribal.cli.result import Result


def add_arguments(parser: ArgumentParser) -> None:
    options.add(parser, "--gallery", "--model", "--scheduler")
    parser.add_argument(
        "--originals", metavar="DIR", nargs="+", default=(), help="where the files of a gallery of format 1 are now"
    )


def run(given: Namespace) -> Result:
    summary = options.examiner(given).reindex(given.originals)
    method = f"{summary['method']['name']}, version {summary['method']['version']}"
    if summary["switched"]:
        return Result.of_change(summary, f"Documents described: {summary['described']:,}. The method is {method}.")
    writers = ", ".join(summary["writers_left_without_documents"]) or "the gallery"
    advice = (
        f"The new method would leave {writers} with nothing to compare. Restore or remove those, and reindex again."
    )
    return Result.of_change(summary, f"The method is still {method}.", [advice])
