"""The commands and their options."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

_SOURCE = "a file, a folder or a manifest"
_ARGUMENTS: dict[str, dict[str, Any]] = {
    "source": {"metavar": "SOURCE", "help": _SOURCE},
    "sources": {"metavar": "SOURCE", "nargs": "+", "help": _SOURCE},
    "first": {"metavar": "A", "help": "one document"},
    "second": {"metavar": "B", "help": "another"},
    "writer": {"metavar": "WRITER"},
    "file": {"metavar": "FILE", "type": Path},
    "target": {"metavar": "OUT", "type": Path},
    "--gallery": {"metavar": "G", "required": True, "help": "the gallery file"},
    "--model": {"metavar": "BUNDLE", "help": "a trained model's folder; without it, features that need no training"},
    "--split": {"metavar": "NAME", "help": "only a manifest's rows with this split"},
    "--writer": {"metavar": "NAME", "help": "everything in SOURCE is by this writer"},
    "--false-accept-rate": {
        "metavar": "RATE",
        "type": float,
        "default": 0.05,
        "help": "share of strangers named wrongly (0.05)",
    },
    "--top": {"metavar": "N", "type": int, "default": 5, "help": "candidates to list (5)"},
    "--report": {"metavar": "FILE.html", "type": Path, "help": "write a report with pictures"},
    "--csv": {
        "metavar": "FILE.csv",
        "type": Path,
        "nargs": "?",
        "const": Path("-"),
        "help": "write a table, or print it",
    },
    "--y-up": {"action": "store_true", "help": "y grows upward in pen CSV files"},
    "--binary": {"action": "store_true", "help": "black and white only"},
    "--json": {"action": "store_true", "help": "print JSON"},
}
_COMMANDS = {
    "enroll": ("add known writers to a gallery", "source --gallery --model --split --writer --y-up"),
    "remove": ("take a writer out of a gallery", "writer --gallery"),
    "identify": (
        "name the writer, or answer unknown",
        "sources --gallery --split --false-accept-rate --top --report --csv --y-up",
    ),
    "verify": ("weigh whether one person wrote two documents", "first second --gallery --report --csv --y-up"),
    "cluster": ("sort unlabelled documents into hands", "source --model --split --csv --y-up"),
    "embed": ("write each document's vector to OUT, an .npz or .csv file", "source target --model --split --y-up"),
    "inspect": ("show what is read from a file", "file"),
    "clean": ("write a scan without its stains, shadows and bleed-through to OUT", "file target --binary"),
}


def build_parser() -> ArgumentParser:
    parser = ArgumentParser("scribal", description="Who wrote this? For scanned pages and pen recordings.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (purpose, arguments) in _COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose)
        for argument in (*arguments.split(), "--json"):
            command.add_argument(argument, **_ARGUMENTS[argument])
    return parser
