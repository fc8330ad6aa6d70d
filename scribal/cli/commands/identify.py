"""Name the writer, or answer unknown."""

from argparse import ArgumentParser, Namespace

from scribal.cli import options
from scribal.cli.result import Answer, Result


def add_arguments(parser: ArgumentParser) -> None:
    options.add(parser, "sources", "--gallery", "--split", "--report", "--csv", "--scheduler")
    parser.add_argument(
        "--false-accept-rate", metavar="RATE", type=float, default=0.05, help="share of strangers named wrongly (0.05)"
    )
    parser.add_argument("--top", metavar="N", type=int, default=5, help="candidates to list (5)")
    options.add_reading(parser)


def run(given: Namespace) -> Result:
    from scribal.reports.wording import identification_line, title_of

    answers = options.examiner(given).identify(
        *given.sources, split=given.split, false_accept_rate=given.false_accept_rate, top=given.top, report=given.report
    )
    answered = [answer for answer in answers if answer["candidates"]]
    lines = [f"{title_of(answer)}: {identification_line(answer)}" for answer in answered]
    if answered:
        rate = answered[0]["false_accept_rate"]
        basis = f"false-accept rate {rate:.1%}" if rate else "a preset, as the gallery is too small to measure its own"
        lines.append(f"Writers are named above {answered[0]['threshold']:.2f} ({basis}).")
    return Result.of_batch(answers, bool(answered), lines, [_row(answer) for answer in answers])


def _row(answer: Answer) -> Answer:
    row: Answer = {key: answer[key] for key in ("path", "document", "page", "writer", "error") if key in answer}
    for rank, candidate in enumerate(answer["candidates"], 1):
        row |= {f"candidate_{rank}": candidate["writer"], f"score_{rank}": candidate["score"]}
    return row
