"""Find the enrolled documents that are nearest in hand to a page or a line."""

from argparse import ArgumentParser, Namespace

from scribal.cli import options
from scribal.cli.result import Answer, Result


def add_arguments(parser: ArgumentParser) -> None:
    options.add(parser, "sources", "--gallery", "--split", "--report", "--csv", "--scheduler")
    parser.add_argument("--top", metavar="N", type=int, default=10, help="matches to list (10)")
    options.add_reading(parser)


def run(given: Namespace) -> Result:
    from scribal.reports.wording import title_of

    answers = options.examiner(given).search(*given.sources, split=given.split, top=given.top, report=given.report)
    answered = [answer for answer in answers if answer["matches"] or "error" not in answer]
    lines = []
    for answer in answered:
        lines.append(f"{title_of(answer)}:" + ("" if answer["matches"] else f" {answer.get('reason', 'nothing else')}"))
        for match in answer["matches"]:
            writer = f" ({match['writer']})" if match["writer"] else ""
            lines.append(f"  {match['score']:5.2f}  {title_of(match)}{writer}")
    return Result.of_batch(answers, bool(answered), lines, [row for answer in answers for row in _rows(answer)])


def _rows(answer: Answer) -> list[Answer]:
    """One for each match."""
    label = {key: value for key, value in answer.items() if key != "matches"}
    rows = []
    for rank, match in enumerate(answer["matches"], 1):
        picks = {f"match_{key}": value for key, value in match.items() if key not in ("path", "writer", "score")}
        rows.append(
            label | {"rank": rank, "match": match["path"], "writer": match["writer"], "score": match["score"]} | picks
        )
    return rows or [label | {"match": None}]
