"""What a finished run leaves for people: figures, predictions, the report and the metrics."""

import numpy as np

from experiments.config import to_yaml, without_paths
from experiments.folder import RunFolder, read_json
from experiments.inputs import Inputs
from experiments.outcome import PREDICTION_COLUMNS, Outcome
from experiments.schema import Config
from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import Note, documents
from scribal.files import replacing, write_csv, write_json
from scribal.reports.figure import Figure
from scribal.reports.html import Table, write_page

_TITLES = {"top1": "top-1", "top5": "top-5", "map": "mAP", "eer": "EER"}
_TITLES |= {f"{kind}{k}": f"{kind} top-{k}" for kind, k in (("hard", 2), ("hard", 3), ("soft", 5), ("soft", 10))}
_WHOLE_CORPUS = ("open_set", "clustering", "folds")
_TRAINING_METRICS = ("train/", "resumed_from_step", "model_megabytes")


def training_record(training: Outcome) -> dict[str, object]:
    """What `recorded_training` needs, for run.json."""
    return {
        "metrics": training.metrics,
        "headlines": training.headlines,
        "notes": [[note.text, note.names] for note in training.notes],
        "figures": [[figure.name, figure.caption, figure.private] for figure in training.figures],
    }


def recorded_training(folder: RunFolder) -> Outcome:
    """What was measured while a finished run's model was made."""
    if (record := folder.record().get("training")) is None:  # format 1
        metrics = read_json(folder.metrics)
        return Outcome({key: value for key, value in metrics.items() if key.startswith(_TRAINING_METRICS)})
    outcome = Outcome(record["metrics"], record["headlines"])
    outcome.notes = [Note(text, tuple(names)) for text, names in record["notes"]]
    for name, caption, private in record["figures"]:
        if (path := folder.path / "figures" / f"{name}.png").is_file():
            outcome.figures.append(Figure(name, caption, path.read_bytes(), private))
    return outcome


def write_results(folder: RunFolder, inputs: Inputs, outcome: Outcome) -> None:
    config = folder.config
    if outcome.scores:
        with replacing(folder.path / "scores.npz") as draft, draft.open("wb") as file:
            np.savez(file, allow_pickle=False, **outcome.scores)
    for figure in outcome.figures:
        with replacing(folder.path / "figures" / f"{figure.name}.png") as draft:
            draft.write_bytes(figure.png)
    if outcome.predictions is not None:
        write_csv(folder.path / "predictions.csv", PREDICTION_COLUMNS, outcome.predictions)
    summary = _summary(config, inputs, outcome)
    folder.add_to_record(summary=summary)
    record = folder.record()
    wrong = [row[1:4] for row in outcome.predictions or [] if row[0] == "document" and row[2] != row[3]]
    software = [("commit", record["commit"]), ("data and split", folder.identity["data"]), *record["versions"].items()]
    tables = [
        _scores_table(outcome.metrics),
        _stress_table(outcome.metrics),
        _whole_corpus_table(outcome.metrics),
        _data_table(inputs.corpus),
        Table(f"Test documents answered wrongly ({len(wrong)})", ("document", "truth", "answer"), wrong, folded=True),
        Table("All metrics", ("key", "value"), [(k, f"{v:.6g}") for k, v in outcome.metrics.items()], folded=True),
        Table("Provenance", ("part", "version"), software, folded=True),
    ]
    title = config.experiment + ("" if config.data.path else " (synthetic writers)")
    write_page(
        folder.report,
        "run.html",
        title=title,
        summary=summary,
        tables=tables,
        figures=outcome.figures,
        notes=[*inputs.corpus.notes, *outcome.notes],
        config=to_yaml(config, shareable=True),
    )
    write_json(folder.metrics, outcome.metrics)


def _summary(config: Config, inputs: Inputs, outcome: Outcome) -> list[str]:
    splits = " or ".join(config.evaluation.splits)
    reason = f"the data has no labelled {splits} items" if splits else "evaluation.splits is empty"
    lines = outcome.headlines or [f"Nothing was scored: {reason}."]
    if not config.data.path:
        lines = [f"[synthetic] {line}" for line in lines] + ["Synthetic writers show that it runs, not how well."]
    if "train/steps" in outcome.metrics:
        start = f"the pretrained model {without_paths(config.pretrained)}" if inputs.pretrained else "scratch"
        steps, seconds = outcome.metrics["train/steps"], outcome.metrics["train/seconds"]
        lines = [*lines, f"Trained from {start}: {steps} steps in {seconds:.0f} s."]
    return [*lines, f"Unreadable files: {inputs.corpus.unreadable}."]


def _scores_table(metrics: dict[str, float]) -> Table:
    rows: dict[str, dict[str, str]] = {}
    for key, value in metrics.items():
        if key.count("/") == 2 and not key.endswith(("_low", "_high")) and key.split("/")[1] not in _WHOLE_CORPUS:
            scope, _, name = key.rpartition("/")
            ends = [f"{100 * metrics[key + end]:.1f}" for end in ("_low", "_high") if key + end in metrics]
            cell = f"{100 * value:.2f}" + (f" ({' to '.join(ends)})" if ends else "")
            rows.setdefault(_title(scope), {})[_title(name)] = cell
    names = list(dict.fromkeys(name for row in rows.values() for name in row))
    body = [[scope, *(row.get(name, "") for name in names)] for scope, row in rows.items()]
    return Table("Results in %, with 95% intervals over writers", ["", *names], body)


def _stress_table(metrics: dict[str, float]) -> Table:
    top1 = {key.split("/")[2]: 100 * value for key, value in metrics.items() if "/stress/" in key}
    count = next((value for key, value in metrics.items() if key.endswith("/stress_documents")), 0)
    rows = [(_title(name), f"{value:.2f}", f"{value - top1['unchanged']:+.2f}") for name, value in top1.items()]
    return Table(f"Stress, on {count} documents", ("change", "top-1", "points"), rows)


def _whole_corpus_table(metrics: dict[str, float]) -> Table:
    rows = []
    for key, value in metrics.items():
        if key.count("/") == 2 and (parts := key.split("/"))[1] in _WHOLE_CORPUS:
            rows.append((_title(parts[1]), _title(parts[2]), f"{value:.4g}"))
    return Table("Strangers, piles and folds", ("protocol", "figure", "value"), rows)


def _title(key: str) -> str:
    return _TITLES.get(key) or key.replace("/", " ").replace("_", " ")


def _data_table(corpus: Corpus) -> Table:
    rows = [
        (split, len({s.writer for s in samples} - {""}), len(documents(samples)), len(samples))
        for split in ("train", "val", "enroll", "test")
        if (samples := corpus.split(split))
    ]
    return Table("Data", ("split", "writers", "documents", "files"), rows)
