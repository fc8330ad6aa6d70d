"""The `scribal` command. Exit 0: all done; 1: some files failed and are named; 2: nothing could be done."""

import gc
import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from scribal.allocator import keep_freed_memory
from scribal.cli import commands, terminal
from scribal.cli.result import Result
from scribal.errors import ScribalError
from scribal.threads import fit_libraries_to_memory

# What a shell reports for a program that SIGINT or SIGPIPE ended.
INTERRUPTED, PIPE_CLOSED = 130, 141
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # at Python's 700, collecting takes a tenth of a short command


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        with terminal.prepared():
            return _run(build_parser().parse_args(arguments))
    except KeyboardInterrupt:
        terminal.say("Stopped.")
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it once more as it exits
        return PIPE_CLOSED


def build_parser() -> ArgumentParser:
    """Each module in `commands` is a command: its name, its docstring, `add_arguments` and `run`."""
    parser = ArgumentParser("scribal", description="Who wrote this? For scanned pages and pen recordings.")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for found in iter_modules(commands.__path__):
        module = import_module(f"{commands.__name__}.{found.name}")
        command = subparsers.add_parser(found.name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print JSON")
        command.set_defaults(run=module.run)
    return parser


def _run(options: Namespace) -> int:
    fit_libraries_to_memory()
    keep_freed_memory()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        result = _with_table(options)
        if output := json.dumps(result.value, indent=2) if options.json else result.text():
            print(output, flush=True)
    except BrokenPipeError:
        raise
    except ScribalError as error:
        terminal.say(f"error: {error}")
        return 2
    except MemoryError:
        terminal.say("error: There is not enough memory. Give fewer files at a time.")
        return 2
    except OSError as error:
        terminal.say(f"error: {error.filename or 'The output'}: {error.strerror or error}.")
        return 2
    for failure in result.failures:
        terminal.say(f"error: {terminal.plain(failure)}")
    if not result.failures:
        return 0
    return 1 if result.answered else 2


def _with_table(options: Namespace) -> Result:
    """Runs the command, and writes or prints its table for `--csv`."""
    target = vars(options).get("csv")
    if target is None:
        return options.run(options)
    from scribal.files import as_table, csv_text, write_csv
    from scribal.recognition.outputs import TABLE

    if str(target) == "-":
        result = options.run(options)
        result.lines = csv_text(*as_table(result.table)).rstrip("\n").split("\n")
        return result
    named = [vars(options).get(name) for name in ("source", "first", "second", "gallery")]
    path = TABLE.checked(target, [*named, *vars(options).get("sources", ())])
    result = options.run(options)
    if result.table:
        write_csv(path, *as_table(result.table))
    return result
