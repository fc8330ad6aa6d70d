"""Answers as sentences, the same in a terminal and in a report."""

from typing import Any


def title_of(label: dict[str, Any]) -> str:
    if "document" in label:
        return f"document {label['document']} ({label['path']})"
    return label["path"] + (f", page {label['page']}" if "page" in label else "")


def identification_line(answer: dict[str, Any]) -> str:
    if not answer["candidates"]:
        return f"No answer. {answer['error']}"
    ranking = ", ".join(f"{candidate['writer']} {candidate['score']:.2f}" for candidate in answer["candidates"][:3])
    return f"{'unknown writer' if answer['writer'] is None else answer['writer']} (closest: {ranking})"


def verification_line(answer: dict[str, Any]) -> str:
    score = "" if answer["score"] is None else f" Score {answer['score']:.2f}."
    if (ratio := answer["log10_lr"]) is None:
        return f"No likelihood ratio.{score} {answer['reason']}"
    likelier, other = ("one writer", "two") if ratio >= 0 else ("two writers", "one")
    decision = {"same": "Same writer", "different": "Different writers", "inconclusive": "Inconclusive"}[
        answer["decision"]
    ]
    times = float(f"{10 ** abs(ratio):.2g}")
    odds = f"about {times:,g} times as likely from {likelier} as from {other}"
    return f"{decision}: the score is {odds} (log10 LR {ratio:+.2f}).{score}"
