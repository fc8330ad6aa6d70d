"""Counts as the tables print them."""

from collections.abc import Iterable


def share(outcomes: Iterable[object]) -> str:
    flags = [bool(outcome) for outcome in outcomes]
    return f"{100 * sum(flags) / max(len(flags), 1):.1f}% ({sum(flags)} of {len(flags)})"
