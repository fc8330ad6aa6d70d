"""What each command does with its options, and what it prints."""

from argparse import Namespace
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from scribal.allocator import keep_freed_memory
from scribal.errors import ScribalError
from scribal.files import csv_text, replacing, write_csv
from scribal.formats import kind_of, read_ink
from scribal.formats.image import count_pages, read_page
from scribal.recognition.examiner import Answer, Examiner
from scribal.reports.wording import identification_line, title_of, verification_line

_LABELS = ("path", "document", "page")
_IMAGES = (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".bmp", ".webp")


@dataclass
class Result:
    value: Any  # for --json
    lines: Sequence[str]
    failures: Sequence[str] = ()
    answered: bool = True
    table: Sequence[Answer] = ()  # for --csv


def run(options: Namespace) -> Result:
    keep_freed_memory()
    given = vars(options)
    _protect_inputs(given)
    result = COMMANDS[options.command](
        Examiner(given.get("gallery"), given.get("model"), given.get("y_up", False)), options
    )
    if path := given.get("csv"):
        header = list(dict.fromkeys(key for row in result.table for key in row))
        rows = [[row.get(key) for key in header] for row in result.table]
        if str(path) == "-":
            result.lines = [csv_text(header, rows).rstrip()]
        else:
            write_csv(path, header, rows)
    return result


def _protect_inputs(given: dict[str, Any]) -> None:
    """`--csv scan.png`, with the table's name forgotten, must not cost the scan."""
    names = ("source", "first", "second", "file", "gallery")
    inputs = [Path(path).expanduser() for path in (*given.get("sources", ()), *(given.get(n) for n in names)) if path]
    endings = {
        "report": (".html", ".htm"),
        "csv": (".csv",),
        "target": _IMAGES if "file" in given else (".npz", ".csv"),
    }
    for name, allowed in endings.items():
        if (output := given.get(name)) is None or (name == "csv" and str(output) == "-"):
            continue
        if output.suffix.lower() not in allowed:
            raise ScribalError(f"The output {output} must end in {' or '.join(allowed)}.")
        if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
            raise ScribalError(f"{output} is one of the inputs, and would be lost. Choose another name for the output.")


def _batch(
    answers: Sequence[Answer], answered: Sequence[Answer], lines: Iterable[str], table: Sequence[Answer]
) -> Result:
    return Result(
        answers, list(lines), [answer["error"] for answer in answers if "error" in answer], bool(answered), table
    )


def _enroll(examiner: Examiner, options: Namespace) -> Result:
    summary = examiner.enroll(options.source, options.split, options.writer)
    repeated = f" ({summary['already_enrolled']} were there already)" if summary["already_enrolled"] else ""
    lines = [f"Documents added: {summary['added']}{repeated}. {_holding(summary)}"]
    lines += [f"Check {title_of(odd)}: it does not match the rest of {odd['writer']}." for odd in summary["mismatched"]]
    return Result(summary, lines, [failure["error"] for failure in summary["failed"]])


def _remove(examiner: Examiner, options: Namespace) -> Result:
    summary = examiner.remove(options.writer)
    return Result(summary, [f"Documents removed: {summary['removed']}. {_holding(summary)}"])


def _holding(summary: Answer) -> str:
    return f"{summary['gallery']} holds {summary['writers']} writers and {summary['documents']} documents."


def _identify(examiner: Examiner, options: Namespace) -> Result:
    answers = examiner.identify(
        *options.sources,
        split=options.split,
        false_accept_rate=options.false_accept_rate,
        top=options.top,
        report=options.report,
    )
    answered = [answer for answer in answers if answer["candidates"]]
    lines = [f"{title_of(answer)}: {identification_line(answer)}" for answer in answered]
    if answered:
        rate = answered[0]["false_accept_rate"]
        basis = f"false-accept rate {rate:.1%}" if rate else "a preset, as the gallery is too small to measure its own"
        lines.append(f"Writers are named above {answered[0]['threshold']:.2f} ({basis}).")
    table = [
        {key: answer[key] for key in (*_LABELS, "writer", "error") if key in answer}
        | {
            f"{name}_{rank}": c[key]
            for rank, c in enumerate(answer["candidates"], 1)
            for name, key in (("candidate", "writer"), ("score", "score"))
        }
        for answer in answers
    ]
    return _batch(answers, answered, lines, table)


def _verify(examiner: Examiner, options: Namespace) -> Result:
    answer = examiner.verify(options.first, options.second, options.report)
    return Result(answer, [verification_line(answer)], table=[{"a": options.first, "b": options.second} | answer])


def _cluster(examiner: Examiner, options: Namespace) -> Result:
    answers = examiner.cluster(options.source, options.split)
    answered = sorted(
        (answer for answer in answers if answer["cluster"] is not None), key=lambda answer: answer["cluster"]
    )
    return _batch(answers, answered, (f"hand {answer['cluster']}: {title_of(answer)}" for answer in answered), answers)


def _embed(examiner: Examiner, options: Namespace) -> Result:
    answers = examiner.embed(options.source, options.split)
    answered, vectors = [a for a in answers if a["vector"] is not None], [a.pop("vector") for a in answers]
    if not answered:
        return _batch(answers, answered, [], [])
    matrix = np.array([vector for vector in vectors if vector is not None], np.float32)
    labels = {key: [str(answer.get(key, "")) for answer in answered] for key in _LABELS}
    if options.target.suffix.lower() == ".csv":
        rows = ([*label, *vector] for *label, vector in zip(*labels.values(), matrix, strict=True))
        write_csv(options.target, [*labels, *(f"v{i}" for i in range(matrix.shape[1]))], rows)
    else:
        with replacing(options.target) as draft, draft.open("wb") as file:
            np.savez(file, vectors=matrix, paths=labels["path"], documents=labels["document"], pages=labels["page"])
    return _batch(
        answers, answered, [f"Wrote {len(matrix)} vectors of {matrix.shape[1]} values to {options.target}."], []
    )


def _inspect(_: Examiner, options: Namespace) -> Result:
    if kind_of(options.file) == "pen":
        ink = read_ink(options.file)
        facts = {"kind": "pen", "strokes": int(ink.starts_stroke.sum()), "points": len(ink.xy)}
    else:
        height, width = read_page(options.file, 1).shape
        facts = {"kind": "page", "width": width, "height": height, "pages": count_pages(options.file)}
    return Result(facts, [f"{name}: {value}" for name, value in facts.items()])


def _clean(_: Examiner, options: Namespace) -> Result:
    page = read_page(options.file)
    from scribal.methods.sherlock.energy import clean  # torch takes seconds to import

    with replacing(options.target) as draft:
        Image.fromarray(clean(page, options.binary)).save(draft)
    return Result({"path": str(options.target)}, [])


COMMANDS = {
    "enroll": _enroll, "remove": _remove, "identify": _identify, "verify": _verify,
    "cluster": _cluster, "embed": _embed, "inspect": _inspect, "clean": _clean,
}  # fmt: skip
