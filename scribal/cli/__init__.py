"""The `scribal` command. Exit 0: all done; 1: some files failed and are named; 2: nothing could be done."""

import json
import sys
from collections.abc import Sequence

from scribal.cli.arguments import build_parser
from scribal.errors import ScribalError


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    from scribal.cli import commands  # after parsing, so that --help is instant

    try:
        result = commands.run(options)
    except ScribalError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    if output := json.dumps(result.value, indent=2) if options.json else "\n".join(result.lines):
        print(output)
    for failure in result.failures:
        print(f"error: {failure}", file=sys.stderr)
    return 0 if not result.failures else 1 if result.answered else 2
