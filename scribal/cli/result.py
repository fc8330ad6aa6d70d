"""What a command gives back to be printed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from scribal.cli.terminal import plain

Answer = dict[str, Any]


@dataclass
class Result:
    value: Any  # for --json
    lines: Sequence[str]
    failures: Sequence[str] = ()
    answered: bool = True  # whether anything was, beside the failures
    table: Sequence[Answer] = ()  # for --csv

    @classmethod
    def of_batch(
        cls, answers: Sequence[Answer], answered: bool, lines: Iterable[str], table: Sequence[Answer] = ()
    ) -> Self:
        return cls(answers, list(lines), [answer["error"] for answer in answers if "error" in answer], answered, table)

    @classmethod
    def of_change(cls, summary: Answer, done: str, more: Iterable[str] = ()) -> Self:
        """For a command that changes a gallery."""
        unnamed = f", {summary['unnamed']:,} of them unnamed" if summary["unnamed"] else ""
        writers, documents = _counted(summary["writers"], "writer"), _counted(summary["documents"], "document")
        holding = f"{summary['gallery']} holds {writers} and {documents}"
        failures = [failure["error"] for failure in summary.get("failed", ())]
        return cls(summary, [f"{done} {holding}{unnamed}.", *more], failures)

    def text(self) -> str:
        return "\n".join(plain(line) for line in self.lines)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
