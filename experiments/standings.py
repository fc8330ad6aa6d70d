"""Finished runs on one corpus in order of accuracy, with what each cost: the leaderboard's table and plot."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from experiments.compare import Run, by_setting, labels_of
from experiments.config import read_yaml, without_paths
from experiments.folder import read_json
from experiments.tables import Cell, Mean, ResultsTable
from scribal.reports.cost_figure import Contender, cost_figure
from scribal.reports.figure import Figure

Metrics = dict[str, float]

# Each accuracy's title. The first that the runs have ranks them; the next ones break ties.
_ACCURACIES = {
    "retrieval/map": "mAP",
    "retrieval/top1": "top-1",
    "document/top1": "documents",
    "file/top1": "files",
    "snippet/top1": "snippets",
    "reranked/map": "mAP re-ranked",
}


@dataclass(frozen=True)
class Standing:
    """One method with one setting. Each figure is the mean over its seeds."""

    label: str
    split: str
    figures: Metrics  # `_ACCURACIES` with their `_low` and `_high`, stress, and costs

    @property
    def accuracies(self) -> list[float]:
        return [self.figures.get(key, 0) for key in _ACCURACIES]


def standings_of(folders: Sequence[Path], cpu_time: bool) -> list[Standing]:
    """Best first. They are compared on `test`, or on `val` if none was scored on `test`."""
    groups = by_setting(folders)
    split = "test" if any(_scored(run, "test") for runs in groups for run in runs) else "val"
    groups = [scored for runs in groups if (scored := [run for run in runs if _scored(run, split)])]
    standings = []
    for seeds, label in zip(groups, labels_of([seeds[0].setting for seeds in groups]), strict=True):
        figures = [_accuracies(run.metrics, split) | _costs(run, cpu_time) for run in seeds]
        shared = set.intersection(*map(set, figures))
        standings.append(Standing(label, split, {key: statistics.mean(own[key] for own in figures) for key in shared}))
    return sorted(standings, key=lambda standing: standing.accuracies, reverse=True)


def standings_table(standings: Sequence[Standing], data: Sequence[str], cpu_time: bool) -> ResultsTable:
    second = "CPU s" if cpu_time else "s"
    accuracies = _shown_accuracies(standings)
    others = {"stress": "under stress", "training": f"training, {second}", "speed": f"files a {second}", "size": "MB"}
    others = {key: title for key, title in others.items() if any(key in own.figures for own in standings)}
    header = ["method"]
    for key in accuracies:
        header += [_ACCURACIES[key], f"{_ACCURACIES[key]}, 95%"]
    rows = []
    for standing in standings:
        row: list[Cell] = [standing.label]
        for key in accuracies:
            row += _accuracy_cells(standing.figures, key)
        rows.append(row + [_rounded(standing.figures[key]) if key in standing.figures else "" for key in others])

    remarks = [f"Accuracy in % on {standings[0].split}, with 95% intervals over writers; top-1 unless it says mAP."]
    if counts := sorted({round(own.figures["stressed"]) for own in standings if "stressed" in own.figures}):
        documents = " or ".join(map(str, counts))
        remarks.append(f"Under stress: top-1 on {documents} documents, averaged over the changes of the stress table.")
    remarks.append("Training includes pretraining. Speed includes reading the files, and leaves out matching.")
    if not data:
        remarks.append("Synthetic writers show that the code runs, not how well.")
    source = ", ".join(str(Path(without_paths(str(Path(path).parent)), Path(path).name)) for path in data)
    return ResultsTable(f"Leaderboard: {source or 'synthetic writers'}", [*header, *others.values()], rows, remarks)


def standings_figure(standings: Sequence[Standing], synthetic: bool, cpu_time: bool) -> Figure:
    """Of mAP, or else of top-1 on the smallest items, where methods differ most."""
    shown = _shown_accuracies(standings)
    key = "retrieval/map" if "retrieval/map" in shown else shown[-1]
    contenders = []
    for standing in standings:
        figures = standing.figures
        if {key, "training", "speed"} <= figures.keys():
            accuracy, low, high = (figures[key + end] for end in ("", "_low", "_high"))
            contenders.append(Contender(standing.label, accuracy, (low, high), figures["training"], figures["speed"]))
    measure = "mAP" if key == "retrieval/map" else f"top-1 on {_ACCURACIES[key]}"
    return cost_figure(contenders, measure + " (synthetic writers)" * synthetic, "CPU second" if cpu_time else "second")


def _scored(run: Run, split: str) -> bool:
    return any(f"{split}/{key}" in run.metrics for key in _ACCURACIES)


def _accuracies(metrics: Metrics, split: str) -> Metrics:
    keys = [key + end for key in _ACCURACIES for end in ("", "_low", "_high")]
    figures = {key: 100 * metrics[f"{split}/{key}"] for key in keys if f"{split}/{key}" in metrics}
    stresses = [key for key in metrics if key.startswith(f"{split}/stress/") and "/unchanged/" not in key]
    if stresses:
        figures["stress"] = 100 * statistics.mean(metrics[key] for key in stresses)
        figures["stressed"] = metrics[f"{split}/stress_documents"]
    return figures


def _costs(run: Run, cpu_time: bool) -> Metrics:
    """A cost that a run did not record is left out."""
    seconds = "cpu_second" if cpu_time else "second"
    keys = {"speed": f"files_per_{seconds}", "size": "model_megabytes"}
    costs = {name: run.metrics[key] for name, key in keys.items() if key in run.metrics}
    stages = [run.metrics]
    if pretrained := (read_yaml(run.folder / "config.yaml").get("model") or {}).get("pretrained"):
        record = Path(pretrained).expanduser().parent / "metrics.json"
        if not record.is_file():
            return costs
        stages.append(read_json(record))
    trainings = [stage.get(f"train/{seconds}s") for stage in stages if "train/seconds" in stage]
    if None not in trainings:
        costs["training"] = sum(filter(None, trainings))
    return costs


def _shown_accuracies(standings: Sequence[Standing]) -> list[str]:
    """Files are left out where each document is one file."""
    shown = [key for key in _ACCURACIES if any(key in own.figures for own in standings)]
    if all(own.figures.get("file/top1") == own.figures.get("document/top1") for own in standings):
        return [key for key in shown if key != "file/top1"]
    return shown


def _accuracy_cells(figures: Metrics, key: str) -> list[Cell]:
    if key not in figures:
        return [Mean([]), ""]
    return [Mean([figures[key]]), f"{figures[f'{key}_low']:.1f} to {figures[f'{key}_high']:.1f}"]


def _rounded(value: float) -> float:
    return round(value) if value >= 100 or value == 0 else round(value, 1 if value >= 1 else 2)
