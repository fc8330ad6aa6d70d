"""The arguments that several commands share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scribal.recognition.examiner import Examiner

_SOURCE = "a file, a folder or a manifest"
_SHARED: dict[str, dict[str, Any]] = {
    "source": {"metavar": "SOURCE", "help": _SOURCE},
    "sources": {"metavar": "SOURCE", "nargs": "+", "help": _SOURCE},
    "--gallery": {"metavar": "G", "required": True, "help": "the gallery file"},
    "--model": {"metavar": "MODEL", "help": "a name from `scribal methods`, or a trained model's folder"},
    "--split": {"metavar": "NAME", "help": "only a manifest's rows with this split"},
    "--report": {"metavar": "FILE.html", "type": Path, "help": "write a report with pictures"},
    "--csv": {
        "metavar": "FILE.csv",
        "type": Path,
        "nargs": "?",
        "const": Path("-"),
        "help": "write a table, or print it",
    },
    "--scheduler": {"metavar": "ADDRESS", "help": "describe on this Dask cluster, whose workers see the same files"},
}
_READING: dict[str, dict[str, Any]] = {
    "--whole-page": {"action": "store_true", "help": "use all ink as it lies, without looking for the handwriting"},
    "--layout": {"action": "store_true", "help": "use the lines of the ALTO or PAGE file beside each image"},
    "--page": {"metavar": "N", "type": int, "help": "only this page of each file, from 1"},
    "--box": {"metavar": "X,Y,W,H", "help": "only this part of each page, in pixels"},
    "--hand": {"metavar": "N", "type": int, "help": "this hand of each page; 0 wrote most"},
    "--y-up": {"action": "store_true", "help": "y grows upward in pen CSV files"},
}
_EXAMINER_ARGUMENTS = ("gallery", "model", "y_up", "whole_page", "layout", "page", "box", "hand", "scheduler")


def add(parser: ArgumentParser, *names: str, **changes: Any) -> None:
    """`changes` apply to all of them, as in `add(parser, "--gallery", required=False)`."""
    for name in names:
        parser.add_argument(name, **(_SHARED[name] | changes))


def add_reading(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("what is read")
    for name, settings in _READING.items():
        group.add_argument(name, **settings)


def examiner(options: Namespace) -> Examiner:
    from scribal.recognition.examiner import Examiner  # after parsing, so that --help is instant

    return Examiner(**{name: value for name, value in vars(options).items() if name in _EXAMINER_ARGUMENTS})
