"""Printing that no name can break: neither its letters nor its control codes."""

import io
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# A terminal obeys control codes, and direction overrides reorder the rest of a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def plain(line: str) -> str:
    """With each control code spelt out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda match: ascii(match[0]).strip("'"), line)


def say(message: str) -> None:
    """On standard error, where notes and errors go."""
    print("\n".join(plain(line) for line in message.split("\n")), file=sys.stderr)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"note: {plain(record.getMessage())}")


@contextmanager
def prepared() -> Iterator[None]:
    """The library's warnings are printed as notes, and letters that a stream's encoding lacks are escaped."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log, notes = logging.getLogger("scribal"), _Notes(logging.WARNING)
    log.addHandler(notes)
    try:
        yield
    finally:
        log.removeHandler(notes)
