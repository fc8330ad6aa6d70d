"""What a finished run leaves for people: figures, predictions, the report and the metrics."""

from experiments.config import to_yaml
from experiments.folder import RunFolder
from experiments.inputs import Inputs
from experiments.plan import Outcome
from experiments.schema import Config
from experiments.tracking import PREDICTION_COLUMNS
from scribal.corpora.corpus import Corpus
from scribal.corpora.manifest import documents
from scribal.files import replacing, write_csv, write_json
from scribal.reports.html import Table, write_page

_TITLES = {"top1": "top-1", "top5": "top-5", "map": "mAP", "eer": "EER"}


def write_results(folder: RunFolder, config: Config, inputs: Inputs, outcome: Outcome) -> None:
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
        _data_table(inputs.corpus),
        Table(f"Test documents answered wrongly ({len(wrong)})", ("document", "truth", "answer"), wrong, folded=True),
        Table("All metrics", ("key", "value"), [(k, f"{v:.6g}") for k, v in outcome.metrics.items()], folded=True),
        Table("Provenance", ("part", "version"), software, folded=True),
    ]
    title = config.experiment + ("" if config.data.path else " (synthetic writers)")
    write_page(
        folder.report, "run.html", title=title, summary=summary, tables=tables, figures=outcome.figures,
        notes=[*inputs.corpus.notes, *outcome.notes], config=to_yaml(config),
    )  # fmt: skip
    write_json(folder.metrics, outcome.metrics)


def _summary(config: Config, inputs: Inputs, outcome: Outcome) -> list[str]:
    lines = outcome.headlines or ["Nothing was scored: the data has no labelled val or test items."]
    if not config.data.path:
        lines = [f"[synthetic] {line}" for line in lines] + ["Synthetic writers show that it runs, not how well."]
    start = f"the pretrained model {config.model.pretrained}" if inputs.pretrained else "scratch"
    steps, seconds = outcome.metrics["train/steps"], outcome.metrics["train/seconds"]
    return [
        *lines,
        f"Trained from {start}: {steps} steps in {seconds:.0f} s.",
        f"Unreadable files: {inputs.corpus.unreadable}.",
    ]


def _scores_table(metrics: dict[str, float]) -> Table:
    rows: dict[str, dict[str, str]] = {}
    for key, value in metrics.items():
        if key.count("/") == 2 and not key.endswith(("_low", "_high")):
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


def _title(key: str) -> str:
    return _TITLES.get(key) or key.replace("/", " ").replace("_", " ")


def _data_table(corpus: Corpus) -> Table:
    rows = [
        (split, len({s.writer for s in samples} - {""}), len(documents(samples)), len(samples))
        for split in ("train", "val", "enroll", "test")
        if (samples := corpus.split(split))
    ]
    return Table("Data", ("split", "writers", "documents", "files"), rows)
