"""The reports of `identify` and `verify`, for a case file: the conclusion, the writing, and what it all rests on."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from scribal.files import shortened
from scribal.reports import exhibits, tippett, wording
from scribal.reports.exhibits import Exhibit
from scribal.reports.html import write_page
from scribal.reports.tippett import Tippett
from scribal.scoring.ratios import RatioCurve


@dataclass(frozen=True)
class Case:
    title: str
    answer: dict[str, Any]  # as `--json` prints it
    exhibits: Sequence[Exhibit] = ()  # the questioned document first
    shapes: Sequence[tuple[bytes, bytes]] = ()  # from the first two exhibits; see `similar_shapes`


@dataclass(frozen=True)
class Basis:
    """A population that ratios were calibrated on."""

    name: str
    description: str
    curve: RatioCurve
    tippett: Tippett


@dataclass(frozen=True)
class Record:
    """What it takes to repeat the examination."""

    command: str
    facts: Sequence[tuple[str, str]]
    hashes: Sequence[tuple[str, str]]  # SHA-256


def write_identification_report(
    path: Path, cases: Sequence[Case], notes: Sequence[str], bases: Sequence[Basis], record: Record
) -> None:
    rules = wording.threshold_lines([case.answer for case in cases])
    _write(path, "identification.html", "Who wrote it?", cases, [*rules, *notes], bases, record)


def write_verification_report(path: Path, case: Case, bases: Sequence[Basis], record: Record) -> None:
    _write(path, "verification.html", "One writer or two?", [case], [], bases, record)


def _write(
    path: Path,
    template: str,
    title: str,
    cases: Sequence[Case],
    notes: Sequence[str],
    bases: Sequence[Basis],
    record: Record,
) -> None:
    write_page(
        path,
        template,
        title=title,
        cases=cases,
        notes=notes,
        bases=bases,
        record=record,
        made=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M (UTC%z)"),
        version=metadata.version("scribal"),
        wording=wording,
        short=shortened,
        colours=(exhibits.USED, exhibits.OTHER_HAND),
        reach=tippett.REACH,
    )
