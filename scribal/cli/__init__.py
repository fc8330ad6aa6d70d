"""The `scribal` command. Each subcommand imports what it needs when it runs, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from scribal.errors import ScribalError


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("scribal", description="Tools for your own handwriting files.")
    commands = parser.add_subparsers(dest="command", required=True)
    clean = commands.add_parser("clean", help="remove stains, shadows and bleed-through from a scan")
    clean.add_argument("source", type=Path, metavar="IN", help="the scan")
    clean.add_argument("target", type=Path, metavar="OUT", help="the cleaned page: same size, dark ink on white")
    clean.add_argument("--binary", action="store_true", help="black and white only")
    options = vars(parser.parse_args(arguments))
    try:
        from scribal.cli.clean import clean_file

        del options["command"]
        clean_file(**options)
    except ScribalError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0
