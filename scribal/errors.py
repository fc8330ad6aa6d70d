"""The errors that users can act on. Each message names the cause and the remedy."""

import difflib
from collections.abc import Iterable
from pathlib import Path


class ScribalError(Exception):
    """Shown without a traceback."""


class UnreadableFile(ScribalError):
    """One file is broken; a batch goes on without it."""

    def __init__(self, path: Path | str, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name nearest to a mistaken one."""
    by_lower_case = {choice.lower(): choice for choice in valid}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0)
    return f"Did you mean '{by_lower_case[nearest[0]]}'?"
