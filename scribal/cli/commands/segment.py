"""Show the lines of handwriting on each page, and which hand wrote them."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from scribal.cli import options
from scribal.cli.result import Result


def add_arguments(parser: ArgumentParser) -> None:
    options.add(parser, "sources", "--split", "--report", "--scheduler")
    parser.add_argument("--page-xml", metavar="DIR", type=Path, help="write a PAGE XML file for each page")
    options.add_reading(parser)


def run(given: Namespace) -> Result:
    from scribal.reports.overlay import summary_of
    from scribal.reports.wording import title_of

    answers = options.examiner(given).segment(
        *given.sources, split=given.split, report=given.report, page_xml=given.page_xml
    )
    answered = [answer for answer in answers if "error" not in answer]
    return Result.of_batch(answers, bool(answered), [f"{title_of(page)}: {summary_of(page)}" for page in answered])
