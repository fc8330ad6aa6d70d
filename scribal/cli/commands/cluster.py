"""Sort unlabelled documents into hands."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from scribal.cli import options
from scribal.cli.result import Result


def add_arguments(parser: ArgumentParser) -> None:
    options.add(parser, "source", "--model", "--split", "--csv", "--scheduler")
    options.add(parser, "--report", help="write a page on which to check, correct and name the hands")
    parser.add_argument("--hands", metavar="N", type=int, help="how many hands there are, if you know")
    parser.add_argument("--into", metavar="DIR", type=Path, help="copy the pile into a new folder, one folder a hand")
    options.add_reading(parser)


def run(given: Namespace) -> Result:
    from scribal.reports.wording import title_of

    table = None if str(given.csv) == "-" else given.csv  # a file's paths must start from its own folder
    answers = options.examiner(given).cluster(
        given.source, given.split, hands=given.hands, report=given.report, table=table, into=given.into
    )
    in_hands = sorted((answer for answer in answers if answer["cluster"] is not None), key=lambda own: own["cluster"])
    lines = [f"hand {own['cluster']}: {title_of(own)} (confidence {own['confidence']:.0%})" for own in in_hands]
    lines += [f"no hand: {title_of(answer)}: {answer['reason']}" for answer in answers if "reason" in answer]
    if given.report:
        lines.append(f"Open {given.report} in a browser to check, correct and name the hands.")
    return Result.of_batch(
        answers, any("error" not in answer for answer in answers) or bool(in_hands), lines, () if table else answers
    )
