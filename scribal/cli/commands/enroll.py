"""Add documents, or another gallery, to a gallery."""

from argparse import ArgumentParser, Namespace

from scribal.cli import options
from scribal.cli.result import Result


def add_arguments(parser: ArgumentParser) -> None:
    options.add(parser, "source", help="a file, a folder with one folder a writer, a manifest, or a gallery")
    options.add(parser, "--gallery", "--model", "--split", "--scheduler")
    names = parser.add_mutually_exclusive_group()
    names.add_argument("--writer", metavar="NAME", help="everything in SOURCE is by this writer")
    names.add_argument("--unnamed", action="store_true", help="the writers are not known; `search` finds these")
    options.add_reading(parser)


def run(given: Namespace) -> Result:
    from scribal.corpora.manifest import Note
    from scribal.reports.wording import title_of

    summary = options.examiner(given).enroll(given.source, given.split, given.writer, given.unnamed)
    started = "Started a new gallery. " if summary["created"] else ""
    repeated = f" ({summary['already_enrolled']:,} were there already)" if summary["already_enrolled"] else ""
    named = f" Unnamed ones now named: {summary['named']:,}." if summary["named"] else ""
    doubts = [f"Check {title_of(odd)}: it does not match the rest of {odd['writer']}." for odd in summary["mismatched"]]
    for first, second in summary["same_hand"]:
        doubts.append(f"Check {first} and {second}: they seem to be one hand. `scribal rename` joins two writers.")
    if blank := tuple(title_of(label) for label in summary["no_handwriting"]):
        doubts.append(str(Note("Passed over, as they have no handwriting", blank)))
    return Result.of_change(summary, f"{started}Documents added: {summary['added']:,}{repeated}.{named}", doubts)
