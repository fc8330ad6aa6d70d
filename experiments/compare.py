"""One table of finished runs: the mean and deviation over seeds, and paired tests against the first."""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from experiments.config import flattened, read_yaml, without_paths
from experiments.folder import RECORD, read_json
from experiments.identity import decisive
from experiments.run import exit_code
from experiments.tables import FORMATS, SUFFIXES, Cell, Mean, ResultsTable
from scribal.errors import ScribalError, suggest
from scribal.evaluation.intervals import paired_test
from scribal.evaluation.metrics import average_precisions, ranks
from scribal.files import write_text

_HEADLINES = (
    *("document/top1", "file/top1", "snippet/top1", "file/eer", "document/balanced_accuracy"),
    *("retrieval/top1", "retrieval/map", "reranked/map"),
)
_RATES = ("top1", "top5", "map", "eer", "hard", "soft", "f1", "balanced_accuracy", "named", "unknown", "majority")
_SEEDS = ("seed", "data.split_seed", "data.corruption_seed")


@dataclass(frozen=True)
class Run:
    folder: Path
    metrics: dict[str, float]
    setting: dict[str, Any]  # all that decides it but its seeds

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / "metrics.json").is_file():
            raise ScribalError(f"{folder} is not a finished run: it has no metrics.json. Finish it, or leave it out.")
        record, keys = read_json(folder / RECORD), dict(flattened(read_yaml(folder / "config.yaml")))
        setting = decisive(record["identity"])
        if keys.get("data.split_seed") is not None or keys.get("data.damage") or keys.get("data.forgery"):
            del setting["data"]  # its fingerprint follows the seeds
        setting["data.path"] = without_paths(keys["data.path"]) or "synthetic"
        if builds_on := record.get("builds_on"):  # a stored model counts by how it was made, not by its weights
            setting = {key: value for key, value in setting.items() if key not in ("model.pretrained", "evaluates")}
            setting |= {f"from.{key}": value for key, value in decisive(builds_on).items() if key != "data"}
        setting = {key: value for key, value in setting.items() if key.removeprefix("from.") not in _SEEDS}
        return cls(folder, read_json(folder / "metrics.json"), setting)

    def results(self) -> dict[tuple[str, str], float]:
        """For each test document and its writer: whether it was named, or in retrieval its average precision."""
        if not (self.folder / "scores.npz").is_file():
            return {}
        with np.load(self.folder / "scores.npz") as stored:
            scores, rows, writers = stored["scores"], stored["rows"], stored["writers"]
            if "truth" in stored:
                values = ranks(scores, stored["truth"]) == 1
            else:
                itself = np.eye(len(rows), dtype=bool)
                relevant = (writers[:, None] == writers) & ~itself
                kept = relevant.any(1)
                values = average_precisions(np.where(itself, -np.inf, scores), relevant)[kept]
                rows, writers = rows[kept], writers[kept]
        return {(row, writer): float(value) for row, writer, value in zip(rows, writers, values, strict=True)}


def by_setting(folders: Sequence[Path]) -> list[list[Run]]:
    """The runs, in groups that differ only in their seeds."""
    groups = defaultdict(list)
    for folder in dict.fromkeys(folder.expanduser().resolve() for folder in folders):
        run = Run.read(folder)
        groups[json.dumps(run.setting, sort_keys=True)].append(run)
    return list(groups.values())


def comparison(folders: Sequence[Path], metrics: Sequence[str] = ()) -> ResultsTable:
    """Runs that differ only in their seeds make one row."""
    groups = by_setting(folders)
    available = {key for runs in groups for run in runs for key in run.metrics}
    if unknown := [key for key in metrics if key not in available]:
        raise ScribalError(f"None of these runs has the metric '{unknown[0]}'. {suggest(unknown[0], available)}")
    split = "test" if any(key.startswith("test/") for key in available) else "val"
    metrics = metrics or [key for name in _HEADLINES if (key := f"{split}/{name}") in available]

    header = ["run", "seeds", *metrics]
    rows: list[list[Cell]] = []
    for runs, label in zip(groups, labels_of([runs[0].setting for runs in groups]), strict=True):
        rows.append([label, len(runs), *(mean_of([run.metrics for run in runs], key) for key in metrics)])
    remarks = ["Rates are in %, as the mean and standard deviation over seeds."]
    if len(groups) > 1:
        header += ["difference", "95% interval", "p"]
        first, *others = map(_mean_results, groups)
        rows[0] += ["", "", ""]
        for row, results in zip(rows[1:], others, strict=True):
            row += _paired_cells(first, results)
        remarks.append(
            "The difference is from the first row, in points of top-1 (in retrieval, of mAP) on the same test "
            "documents. Its interval and p-value resample writers, and are not corrected for several comparisons."
        )
    if any(runs[0].setting["data.path"] == "synthetic" for runs in groups):
        remarks.append("Synthetic writers show that the code runs, not how well.")
    return ResultsTable("Runs compared", header, rows, remarks)


def mean_of(
    runs: Sequence[dict[str, float]], key: str, factor: float | None = None, published: float | None = None
) -> Mean:
    """Of one metric over some runs. Without a `factor`, rates are given in per cent."""
    if factor is None:
        factor = 100 if key.rpartition("/")[2].startswith(_RATES) else 1
    return Mean([factor * metrics[key] for metrics in runs if key in metrics], published)


def labels_of(settings: Sequence[dict[str, Any]]) -> list[str]:
    """Each experiment's name, and the keys that tell it from the others."""
    labels = []
    for setting in settings:
        rivals = [other for other in settings if other["experiment"] == setting["experiment"]]
        keys = [key for key, value in setting.items() if any(other.get(key) != value for other in rivals)]
        if any(other["data.path"] != setting["data.path"] for other in settings):
            keys = ["data.path", *(key for key in keys if key not in ("data", "data.path"))]
        labels.append(" ".join([setting["experiment"], *(f"{key}={setting[key]}" for key in keys)]))
    return labels


def _mean_results(runs: Sequence[Run]) -> dict[tuple[str, str], float]:
    by_document = defaultdict(list)
    for run in runs:
        for document, value in run.results().items():
            by_document[document].append(value)
    return {document: float(np.mean(values)) for document, values in by_document.items()}


def _paired_cells(first: dict[tuple[str, str], float], other: dict[tuple[str, str], float]) -> list[Cell]:
    if not first or first.keys() != other.keys():
        return ["other test documents" if first and other else "no test scores", "", ""]
    differences = 100 * np.array([other[document] - value for document, value in first.items()])
    low, high, p_value = paired_test(differences, np.array([writer for _, writer in first]))
    return [round(float(differences.mean()), 2), f"{low:.2f} to {high:.2f}", float(f"{p_value:.2g}")]


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("python -m experiments.compare", description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="a finished run's folder")
    parser.add_argument("--metrics", default="", help="keys of metrics.json, separated by commas")
    parser.add_argument("--format", choices=FORMATS, help="unset: by the ending of --output, else markdown")
    parser.add_argument("--output", type=Path, help="a new .md, .csv or .tex file to write")
    options = parser.parse_intermixed_args(arguments)
    style = options.format or SUFFIXES.get(options.output.suffix.lower() if options.output else "", "markdown")
    if options.output and options.output.exists():
        raise ScribalError(f"{options.output} exists already. Remove it, or choose another name.")
    text = FORMATS[style](comparison(options.runs, [key for key in options.metrics.split(",") if key]))
    if options.output:
        write_text(options.output, text)
    else:
        print(text, end="")


if __name__ == "__main__":
    sys.exit(exit_code(main, sys.argv[1:]))
