"""Answers as sentences, the same in a terminal and in a report."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

# Each step's least likelihood ratio.
VERBAL_SCALE = (
    (1, "no support either way"),
    (2, "weak support"),
    (10, "moderate support"),
    (100, "moderately strong support"),
    (1000, "strong support"),
)
DECISIONS = {
    "named": "named",
    "unknown": "unknown writer",
    "inconclusive": "inconclusive",
    "no_handwriting": "no handwriting",
    "same": "same writer",
    "different": "different writers",
}
POPULATIONS = {"reference": "the reference population", "gallery": "the gallery's own writers"}
_BASES = {
    "gallery": "set on this gallery's own writers for a false-accept rate of {rate:g}%",
    "reference": "set on the reference population for a false-accept rate of {rate:g}%",
    "preset": "a preset, as the gallery is too small to measure its own false-accept rate",
    "few trials": "a cautious estimate, as the gallery is too small to measure its false-accept rate",
}


def title_of(label: dict[str, Any]) -> str:
    if "document" in label:
        return f"document {label['document']} ({label['path']})"
    return label["path"] + (f", page {label['page']}" if "page" in label else "")


def as_sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def identification_line(answer: dict[str, Any]) -> str:
    if not answer["decision"]:
        return f"No answer. {answer['error']}"
    outcome = answer["writer"] or DECISIONS[answer["decision"]]
    ranking = ", ".join(f"{candidate['writer']} {candidate['score']:.2f}" for candidate in answer["candidates"][:3])
    closest = f" (closest: {ranking})" if ranking else ""
    return outcome + closest + (f". {answer['reason']}" if "reason" in answer else "")


def threshold_lines(answers: Sequence[dict[str, Any]]) -> list[str]:
    """One for each threshold that was applied. Writing unlike the reference population can have its own."""
    keys = ("threshold", "threshold_basis", "false_accept_rate")
    applied = dict.fromkeys(tuple(answer[key] for key in keys) for answer in answers if answer.get("threshold_basis"))
    return [
        f"A writer is named above a score of {score:.2f}, {_BASES[basis].format(rate=100 * (rate or 0))}."
        for score, basis, rate in applied
    ]


def verification_line(answer: dict[str, Any]) -> str:
    score = "" if answer["score"] is None else f" Score {answer['score']:.2f}."
    reason = f" {answer['reason']}" if "reason" in answer else ""
    if (ratio := answer["log10_lr"]) is None:
        return f"No likelihood ratio.{score}{reason}"
    return (
        f"{DECISIONS[answer['decision']].capitalize()} ({support(ratio)}): the score is {odds(ratio)}.{score}{reason}"
    )


def identification_conclusion(answer: dict[str, Any]) -> str:
    if answer["writer"]:
        return f"{'The main hand is attributed' if 'hands' in answer else 'Attributed'} to {answer['writer']}."
    return {
        "unknown": "Attributed to none of the gallery's writers.",
        "inconclusive": "Inconclusive: nobody is named, and nobody is ruled out.",
        "no_handwriting": "No handwriting to compare.",
        None: "It could not be read.",
    }[answer["decision"]]


def weight_for(writer: str, log10_ratio: float) -> str:
    likelier, other = (writer, "someone else") if log10_ratio >= 0 else ("someone else", writer)
    odds = f"about {times(log10_ratio)} times as likely if {likelier} wrote it as if {other} did"
    return f"The likeness to {writer}'s writing is {odds}: {_support_for(likelier, log10_ratio)}."


def batch_summary(answers: Sequence[dict[str, Any]]) -> str:
    counts = Counter(answer["decision"] for answer in answers)
    names = {"named": "attributed", "unknown": "by none of these writers", "inconclusive": "inconclusive"}
    outcomes = names | {"no_handwriting": "without handwriting", None: "not read"}
    listed = ", ".join(f"{counts[decision]:,} {words}" for decision, words in outcomes.items() if counts[decision])
    return f"{len(answers):,} documents: {listed}."


def verification_conclusion(answer: dict[str, Any]) -> str:
    if (ratio := answer["log10_lr"]) is None:
        return "No verdict."
    if "writer" in answer:
        claim = f"{answer['writer'] if ratio >= 0 else 'someone other than ' + answer['writer']} wrote it"
    else:
        claim = "one person wrote both" if ratio >= 0 else "two people wrote them"
    strength = _support_for(f"the view that {claim}", ratio)
    return f"{DECISIONS[answer['decision']].capitalize()}: the handwriting gives {strength}."


def odds(log10_ratio: float) -> str:
    likelier, other = ("one writer", "two") if log10_ratio >= 0 else ("two writers", "one")
    return f"about {times(log10_ratio)} times as likely from {likelier} as from {other} (log10 LR {log10_ratio:+.2f})"


def times(log10_ratio: float) -> str:
    """The ratio or its inverse, whichever is above 1, cut to two digits so that it never overstates."""
    step = 10.0 ** (math.floor(abs(log10_ratio)) - 1)
    return f"{math.floor(10 ** abs(log10_ratio) / step + 1e-9) * step:,g}"


def support(log10_ratio: float) -> str:
    return next(words for least, words in reversed(VERBAL_SCALE) if abs(log10_ratio) >= math.log10(least))


def _support_for(view: str, log10_ratio: float) -> str:
    words = support(log10_ratio)
    return words if words == VERBAL_SCALE[0][1] else f"{words} for {view}"
