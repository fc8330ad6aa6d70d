"""Name the writer, or say why nobody is named."""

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
    from scribal.reports.wording import identification_line, threshold_lines, title_of

    answers = options.examiner(given).identify(
        *given.sources, split=given.split, false_accept_rate=given.false_accept_rate, top=given.top, report=given.report
    )
    answered = [answer for answer in answers if answer["decision"]]
    lines = []
    for answer in answered:
        lines.append(f"{title_of(answer)}: {identification_line(answer)}")
        lines += [f"  hand {hand['hand']}: {identification_line(hand)}" for hand in answer.get("hands", ())[1:]]
    lines += threshold_lines(answered)
    return Result.of_batch(answers, bool(answered), lines, [_row(answer) for answer in answers])


def _row(answer: Answer) -> Answer:
    row: Answer = {key: answer[key] for key in ("path", "document", "page", "writer", "error") if key in answer}
    for rank, candidate in enumerate(answer["candidates"], 1):
        row |= {f"candidate_{rank}": candidate["writer"], f"score_{rank}": candidate["score"]}
    row |= {key: answer[key] for key in ("decision", "log10_lr", "reason") if key in answer}
    for hand in answer.get("hands", ())[1:]:
        row[f"hand_{hand['hand']}"] = hand["writer"] or hand["decision"]
    return row
